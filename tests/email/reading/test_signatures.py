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
        "--\nEarl Grey\nJasmine Pearl",
        "Thanks\nAnn Lee\nAssam Gold\n020 7946 0000",
        "It ends with:\n\nYou are receiving this email because you are subscribed to Tea.",
        "This email was sent to me by mistake and holds confidential details of another "
        "customer, including a card number.",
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


@pytest.mark.parametrize(
    ("kept", "removed"),
    [
        ("Terveisin\nAino Virtanen", "Myyntipäällikkö\npuh. 040 123 4567\nwww.example.com"),
        ("Viele Grüße\ni. A. Uwe Roth", "Muster GmbH\n030 123456\n\nAmtsgericht Berlin HRB 12345"),
        ("Thanks, Raj", "Data Engineer, Example\n+91 98765 43210"),
        ("Ann Lee | Buyer", "Example Ltd\n0161 496 0000"),
        ("Regards,\nAnn", "\nFacilities\n\nExample Ltd\n\nT 020 7946 0000"),
        ("Best,\nAnn", "Buyer\nWe make tea better every day.\nwww.example.com"),
        ("", '-- \n"Tea is a kind of patience." - Old Proverb'),
        ("", "Sent from my Pixel. Apologies for any typos."),
        ("", "Gesendet mit der Mail App\n<https://example.com/app>"),
        ("", "-----BEGIN PGP SIGNATURE-----\n\niQEcBAEB\n-----END PGP SIGNATURE-----"),
        ("", f"{NOTICE}\n\nAny views expressed are those of the author and not of the company."),
    ],
)
def test_business_cards_and_taglines_go(read, kept, removed):
    assert read(f"{MESSAGE}\n\n{kept}\n{removed}").new_text == f"{MESSAGE}\n\n{kept}".strip()


@pytest.mark.parametrize(
    "text",
    [
        "Hi,\n\nThanks!\n\nNew Account Manager\nBo Chan\nbo@example.com\n555-010-2000",
        "Add a seat for our new hire.\n\nBo Chan\nSales Manager\nbo@example.com\n555-010-2000",
        "Correct the name on the invoice to\n\nAnn Lee\nExample Ltd",
        "Here are my new contact details.\n\nAnn Lee\nann@new.example\n07700 900123",
        "No refund yet.\n\nThanks,\nAnn Lee\nExample Bank Plc\nIBAN GB00 0000 0000 0000",
        "Bitte ins Büro.\n\nViele Grüße\nAnn Lee\nMuster GmbH\nHauptstraße 1\n10115 Berlin",
        "It broke.\n\nRegards,\nAnn\nPhotos\nhttps://example.com/a1\nhttps://example.com/a2",
        "It broke.\n\nThanks,\nAnn Lee\nBought 03.02.2027\nDelivered 05.02.2027",
        "Close both accounts.\n\nThanks,\nAnn\n\nann@work.example\nann@home.example",
        "Can you quote?\n\nBest,\nAnn Lee\n\nOak Desk\nExecutive Chair",
        "I tried twice.\n\nSent from my phone, and the spelling of my name came out wrong.",
    ],
)
def test_details_that_look_like_a_business_card_stay(read, text):
    assert read(text).new_text == text


def test_a_mailers_signature_below_the_history_goes_whatever_it_says(read):
    history = "On 3 May 2027, Shop wrote:\n> It has shipped."
    assert read(f"{MESSAGE}\n\n{history}\n\n-- \nVisit my blog about tea.").new_text == MESSAGE
