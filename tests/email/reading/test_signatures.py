import pytest

MESSAGE = "The lid is cracked."
NOTICE = (
    "This email and any attachments are confidential and intended solely for the addressee.\n"
    "If you have received it in error, please notify the sender and delete it."
)


@pytest.mark.parametrize(
    ("ending", "kept"),
    [
        ("-- \nAnn Lee\nBuyer, Example Ltd\n+44 20 7946 0000", ""),
        ("--\nAnn", ""),
        ("______\nAnn Lee\nwww.example.com", ""),
        ("______\ntea mailing list\ntea@lists.example", ""),
        ("Sent from my iPhone", ""),
        ("Get Outlook for Android<https://example.com/outlook>", ""),
        ("Von meinem Samsung Galaxy Smartphone gesendet.", ""),
        ("Отправлено с iPhone", ""),
        ("iPhoneから送信", ""),
        (f"Disclaimer\n\n{NOTICE}", ""),
        ("-- \nYou received this message because you are subscribed to the group Help.", ""),
        ("Kind regards,\nAnn Lee\nOffice Manager\nTel: 020 7946 0000", "Kind regards,\nAnn Lee"),
        ("Ann Lee\nann@example.com\n(555) 010-0199", "Ann Lee"),
        ("-- \nAnn Lee\nExample Ltd\n\nP.S. The cup too.", "P.S. The cup too."),
        ("-- \nAnn\nrefund the cup", "refund the cup"),
        ("-- \nAnn Lee\nOrder 4417", "Order 4417"),
        ("-- \nAnn Lee\n\nblue, size M", "blue, size M"),
        ("Sent from my iPhone\n\nThe cup too.", "The cup too."),
        (f"{NOTICE}\nPS: the cup too", "PS: the cup too"),
    ],
)
def test_signatures_and_footers_go_and_the_senders_words_stay(read, ending, kept):
    assert read(f"{MESSAGE}\n\n{ending}").new_text == f"{MESSAGE}\n\n{kept}".strip()


@pytest.mark.parametrize(
    "ending",
    [
        "Thanks,\nAnn\n\nOne more thing: do you ship to Norway?",
        "Thanks,\nAnn\nthe manager at the depot said no",
        "Thanks,\nAnn Lee\nOrder #4417",
        "Thanks,\nAnn Lee\n12 High Street\nLeeds LS1 4AB",
        "Thanks,\nAnn Lee\n+44 20 7946 0000",
        "Send a new one to my office.\n\nThanks,\nAnn Lee\nExample Ltd\n12 High Street",
        "Call me.\n\n--\nAnn Lee\n+44 20 7946 0000",
        "--\nThe cup is missing too.",
        "--\nBlue teapot\nRed cup",
        "Add a colleague\n\n-----\nBo Chan\nbo@example.com",
        "Sent via Royal Mail",
        "Important: the payment was unauthorized and the card was charged in error twice on "
        "Monday, and the bank wants a statement.",
        "Using Outlook on Android",
        "Sent from Berlin",
        "Sent via DHL on Monday",
        "Sent from my PayPal account",
        "Sent from my phone but it never arrived",
        "This message is confidential: my card was charged in error and I want the money back, "
        "since nobody authorised that payment.",
    ],
)
def test_what_may_be_part_of_the_message_stays(read, ending):
    assert read(f"{MESSAGE}\n\n{ending}").new_text == f"{MESSAGE}\n\n{ending}"


@pytest.mark.parametrize(
    ("last_line", "kept"),
    [("Tea is served all day.", ""), ("P.S. The cup too.", "P.S. The cup too.")],
)
def test_a_signature_below_the_history_goes_but_not_a_postscript(read, last_line, kept):
    history = "On 3 May 2027, Shop wrote:\n> Hello,\n> it has shipped.\n> Regards"
    body = read(f"{MESSAGE}\n\n{history}\n\n-- \nAnn Lee\n\n{last_line}")
    assert body.new_text == f"{MESSAGE}\n\n{kept}".strip()
