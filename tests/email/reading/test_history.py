import pytest

from parlant_adapters.email import new_text

WROTE = "On Mon, 3 May 2027 at 10:15, Shop <help@shop.example> wrote:"
OUTLOOK = (
    "From: Shop <help@shop.example>\nSent: Monday, May 3, 2027 10:15 AM\n"
    "To: Ann Lee <ann@example.com>\nSubject: Teapot"
)
HEADINGS = [
    WROTE,
    "On Mon, May 3, 2027 at 10:15 AM The Little Teapot Shop <\nhelp@shop.example> wrote:",
    "On May 3, 2027, at 10:15, Shop\n<help@shop.example>\nwrote:",
    "Am 03.05.27 um 10:15 schrieb Shop:",
    "Shop <help@shop.example> schrieb am Mo., 3.\nMai 2027, 10:15:",
    "Le lun. 3 mai 2027 à 10:15, Shop <help@shop.example> a écrit\xa0:",
    "El lun, 3 may 2027 a las 10:15, Shop (<help@shop.example>) escribió:",
    "Em seg., 3 de mai. de 2027 às 10:15, Shop <help@shop.example> escreveu:",
    "Il giorno lun 3 mag 2027 alle ore 10:15 Shop <help@shop.example> ha scritto:",
    "Op ma 3 mei 2027 om 10:15 schreef Shop <help@shop.example>:",
    "Dne 3. 5. 2027 v 10:15 Shop napsal(a):",
    "Shop <help@shop.example> ezt írta (időpont: 2027. máj. 3., H, 10:15):",
    "Shop <help@shop.example>, 3 May 2027 Pzt, 10:15 tarihinde şunu yazdı:",
    "Στις Δευ 3 Μαΐ 2027 στις 10:15 π.μ., ο/η Shop <help@shop.example> έγραψε:",
    "Понедельник, 3 мая 2027, 10:15 +03:00 от Shop <help@shop.example>:",
    "Vào Th 2, 3 thg 5, 2027 vào lúc 10:15 Shop <help@shop.example> đã viết:",
    "\u202bבתאריך יום ב׳, 3 במאי 2027 ב-10:15 מאת Shop <help@shop.example>:\u202c",
    "في الاثنين، 3 مايو 2027 في 10:15 ص تمت كتابة ما يلي بواسطة Shop <help@shop.example>:",
    "2027年5月3日(月) 10:15 Shop <help@shop.example>:",
    "Shop <help@shop.example> 于2027年5月3日周一 10:15写道：",
    "2027년 5월 3일 (월) 오전 10:15, Shop <help@shop.example>님이 작성:",
    "Ar Llun, 3 Mai 2027 am 10:15 Shop <help@shop.example> ysgrifennodd:",
    "--- On Mon, 5/3/27, Shop <help@shop.example> wrote:",
    "---- On Mon, 03 May 2027 10:15:00 +0100 Shop <help@shop.example> wrote ----",
    "---- Shop wrote ----",
    "Shop <help@shop.example> wrote on 05/03/2027 10:15:00 AM:",
    ">>> Shop <help@shop.example> 5/3/2027 10:15 AM >>>",
    "Quoting Shop <help@shop.example>:",
    "##- Please type your reply above this line -##",
    "-------- Original message --------",
    "------- Original Message -------\n" + WROTE,
    OUTLOOK,
    "________________________________\n" + OUTLOOK,
    "De : Shop\nEnvoyé : lundi 3 mai 2027 10:15\nÀ : Ann Lee\nObjet : Théière",
    "发件人: Shop\n发送时间: 2027年5月3日 10:15\n收件人: Ann\n主题: 茶壶",
    "Oddi wrth: Shop <help@shop.example>\nAnfonwyd: 3 Mai 2027 10:15\nAt: Ann\nPwnc: Tebot",
]


@pytest.mark.parametrize("mark", ["> ", ""])
@pytest.mark.parametrize("heading", HEADINGS)
def test_history_is_moved_out_of_the_new_text(read, heading, mark):
    body = read(f"The blue one, please.\n\n{heading}\n\n{mark}Which colour would you like?\n")
    assert body.new_text == "The blue one, please."
    assert body.quoted.endswith("Which colour would you like?")


@pytest.mark.parametrize(
    "text",
    [
        "Hello,\n\nOn Monday it came.\nOn 3 May 2027 at 10:15 I wrote to you:\n\nNo answer.",
        "Hello,\n\nOn 3 May 2027 the courier wrote:\n\nLeft with a neighbour.\n\nWhich one?",
        "Hello,\n\nOn 3 May 2027 at 10:15 I got this from help@shop.example:\n\nPayment failed.",
        "Hello,\n\nMeeting on 4 May 2027 at 10:15 with Bo (bo@example.com):\n\nBring the pot.",
        "Change my trip.\n\nFrom: London\nTo: Paris\nDate: 3 May 2027 10:15\n\nTwo adults.",
        "Change my login.\n\nFrom: old@example.com\nTo: new@example.com\n\nToday if possible.",
        "Hello,\n\nFrom: what I can tell, it broke in transit.\nCan you replace it?",
        "Two things.\n\n----------\nThe lid is cracked.\n----------\n\nThe cup is missing.",
        "The page shows this:\n\n> Error 502\n> Try again later",
        "How many do I need for a discount?\n\n>100 would be too many.",
        "I read your\noriginal message\nand I disagree.",
        f"This is what I received:\n\n{OUTLOOK}\n\nIt has shipped.\n\nBut nothing came.",
    ],
)
def test_the_senders_words_that_resemble_history_stay(read, text):
    assert read(text).new_text == text


@pytest.mark.parametrize("line", ["Order 4417", "Delivered 03/05/2027", "Colour: blue", "yes"])
@pytest.mark.parametrize("heading", [WROTE, OUTLOOK, "Shop <help@shop.example> wrote:"])
def test_a_line_directly_above_the_heading_stays(read, line, heading):
    assert read(f"Hello\n{line}\n{heading}\n> Which?").new_text == f"Hello\n{line}"


def test_words_on_the_attributions_own_line_stay(read):
    assert read(f"Yes, the blue one. {WROTE}\n> Which?").new_text == "Yes, the blue one."


def test_inline_answers_keep_the_lines_they_answer(read):
    body = read(
        f"{WROTE}\n> Hello Ann,\n>\n> Which colour?\n\nBlue.\n\n> Which size?\nlarge\n\n> Regards\n"
    )
    assert body.new_text == "> Which colour?\nBlue.\n\n> Which size?\nlarge"
    assert "Hello Ann" in body.quoted


def test_a_reply_below_the_whole_quoted_mail_comes_alone(read):
    body = read(f"{WROTE}\n> Hello Ann,\n> it has shipped.\n> Regards\n\nIt has not come.")
    assert body.new_text == "It has not come."


def test_answers_typed_into_outlooks_unmarked_history_stay(read):
    text = f"See my answers below in red.\n\n{OUTLOOK}\n\nWhich colour? Blue"
    assert read(text).new_text == text


def test_the_whole_body_is_passed_when_stripping_leaves_nothing(read):
    text = f"{WROTE}\n> Which colour? Blue"
    assert (read(text).new_text, read(text).quoted) == (text, "")


@pytest.mark.parametrize(
    ("subject", "forward"),
    [
        ("Re: Teapot", f"---------- Forwarded message ---------\n{OUTLOOK}\n\nIt has shipped."),
        ("Re: Teapot", "> Begin forwarded message:\n>\n> From: Shop\n>\n> It has shipped."),
        ("FW: Teapot", f"________________________________\n{OUTLOOK}\n\nIt has shipped."),
        ("WG: Teapot", f"-----Ursprüngliche Nachricht-----\n{OUTLOOK}\n\nIt has shipped."),
        ("Contact form", f"{OUTLOOK}\n\nIt has shipped."),
    ],
)
def test_forwarded_content_stays(read, subject, forward):
    body = read(f"Is this right?\n\nSent from my iPhone\n\n{forward}", Subject=subject)
    assert body.new_text == f"Is this right?\n\n{forward}"


def test_a_forward_inside_the_history_is_history(read):
    body = read(f"Thanks.\n\n{WROTE}\n> Begin forwarded message:\n> Old", Subject="Re: Fwd: Teapot")
    assert body.new_text == "Thanks."


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_line_ends_and_a_byte_order_mark_change_nothing(mail, line_end):
    raw = b"\xef\xbb\xbf" + mail(f"Blue.\nLarge.\n\n{WROTE}\n> Which?").replace(b"\n", line_end)
    assert new_text(raw) == "Blue.\nLarge."


@pytest.mark.parametrize(
    "history",
    [
        "2027-05-03 10:15 GMT+01:00 Shop Support\n> Which?",
        "On Mon, May 03, 2027 at 10:15:00AM +0100, Shop said:\n> Which?",
        "пн, 3 мая 2027 г., 10:15 Служба поддержки магазина <help@shop.example>:\n> Which?",
        "Shop <help@shop.example>\n03/05/2027 10:15\n\nTo\nAnn\ncc\n\nSubject\nTeapot\n\nWhich?",
        f"Shop ---05/03/2027 10:15:00 AM---Which\n\n{OUTLOOK}\n\nWhich?",
        "-------- Original message --------From: Shop Date: 5/3/27 To: Ann Subject: Teapot Which?",
        "Šalje: Shop <help@shop.example>\nPoslano: 3.5.2027 10:15\nPrima: A\nPredmet: T\nWhich?",
        "-- REPLY ABOVE THIS LINE TO ADD A COMMENT --\nWhich?",
        f"{WROTE}\n> {'word ' * 14}three\nworking\n> days. Which?",
    ],
)
def test_rarer_mailers_history_is_moved_out_too(read, history):
    body = read(f"Blue.\n\n{history}")
    assert (body.new_text, body.quoted[-6:]) == ("Blue.", "Which?")


@pytest.mark.parametrize("answer", [" -> Blue", "\n=> Blue", " [Ann] Blue"])
def test_unmarked_history_stays_if_a_question_in_it_has_a_marked_answer(read, answer):
    assert read(f"Here you go.\n\n{OUTLOOK}\n\nWhich colour?{answer}").new_text.endswith("Blue")


def test_thanks_for_our_answers_keep_no_history(read):
    assert read(f"Thanks for your answers.\n\n{OUTLOOK}\n\nIt is blue.").quoted.endswith("blue.")


@pytest.mark.parametrize(
    "text",
    [
        "The courier sent this\n\nFrom: Parcels <info@parcels.example>\nSent: 2 May 2027 09:00\n"
        "To: Ann\nSubject: Customs\n\nPay 12 pounds.\n\nMust I?",
        "This is the error\n\n> 402 card declined",
        "You promised\n\n> We refund postage.\n>\n> It takes a day.\nand nothing came.",
    ],
)
def test_what_the_sender_pasted_above_the_history_stays(read, text):
    assert read(f"{text}\n\n{WROTE}\n> Which?", To="help@shop.example").new_text == text


@pytest.mark.parametrize(
    "note",
    [
        "Hi Bo,",
        "Kind regards,\nAnn Lee",
        "Please see below.",
        "I have filled it in.",
        "Voir ci-dessous.",
        "Ich habe hinter Ihre Fragen geschrieben.",
    ],
)
def test_unmarked_history_stays_under_a_note_that_says_nothing_itself(read, note):
    assert read(f"{note}\n\n{OUTLOOK}\n\nWhich colour? Blue").new_text.endswith("Blue")


def test_a_short_answer_under_a_long_quoted_line_is_not_taken_for_its_tail(read):
    body = read(f"Hi\n\n{WROTE}\n> Tell us {'which ' * 10}colour\nblue\n> Kind regards")
    assert body.new_text.endswith("\nblue")
