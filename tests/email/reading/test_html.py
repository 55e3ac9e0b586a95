import pytest

from parlant_adapters.email.reading import MailFile

HTML = "text/html; charset=utf-8"
WROTE = "On Mon, 3 May 2027 at 10:15, Shop &lt;help@shop.example&gt; wrote:"


@pytest.mark.parametrize(
    "hidden",
    [
        *(
            f'<div style="{style}"><b>SECRET</b></div>'
            for style in [
                "display:none",
                "DISPLAY : /* c */ NONE !important; display:block",
                r"displ\61y:none",
                "visibility:hidden",
                "opacity:0",
                "font-size:0",
                "font-size:1px",
                "font-size:0.05em",
                "font:0/0 a",
                "max-height:0;overflow:hidden",
                "width:0;height:0",
                "position:absolute;left:-9999px",
                "text-indent:-100em",
                "clip:rect(0,0,0,0)",
                "transform:scale(0)",
                "mso-hide:all",
                "color:white",
                "color:#FEFEFE",
                "color:transparent",
                "color:rgba(0,0,0,0)",
                "color:hsl(0,0%,100%)",
                "color:rgb(10,20,30);background:#0a141e",
                "background-color:black",
            ]
        ),
        "<p hidden>SECRET</p>",
        "<!-- SECRET -->",
        "<script>SECRET</script><template>SECRET</template><title>SECRET</title>",
        '<img alt="SECRET"><a href="https://example.com/SECRET"></a>',
        '<table bgcolor="#123456"><tr><td><font color="#123456">SECRET</font></table>',
        '<style>.a, .b {display:none}</style><p class="x b">SECRET</p>',
        '<style><!-- #a > i {font-size:0} --></style><p id="a"><i>SECRET</i></p>',
        "<style>div i, u ~ s {opacity:0}</style><div><p><i>SECRET</i><u></u><b></b><s>SECRET</div>",
        '<style>@media screen {.a {color:#fff}} p {color:#000}</style><p class="a">SECRET</p>',
        '<style>.a {display:none!important}</style><p class="a" style="display:block">SECRET</p>',
        "\u200b\u200c\u200d\u2060" + "".join(chr(0xE0000 + ord(letter)) for letter in "SECRET"),
    ],
)
def test_invisible_text_reaches_neither_the_new_text_nor_the_history(read, hidden):
    body = read(f"<div>Hello</div>{hidden}", HTML)
    assert (body.new_text, body.quoted) == ("Hello", "")


@pytest.mark.parametrize(
    "shown",
    [
        '<div style="font-size:0"><p style="font-size:14px">Seen</p></div>',
        '<div style="visibility:hidden"><p style="visibility:visible">Seen</p></div>',
        '<div style="background:navy"><p style="color:#fff">Seen</p></div>',
        '<div style="background:darkslateblue"><p style="color:#fff">Seen</p></div>',
        '<div style="background:#fff url(a.png)"><p style="color:#fff">Seen</p></div>',
        '<p style="margin-left:36pt;text-indent:-18pt;overflow:hidden;height:50%">Seen</p>',
        "<style>@media (max-width:480px) {p {display:none}}</style><p>Seen</p>",
        "<style>div p, p:hover, p::before, ?? {display:none}</style><p>Seen</p>",
        '<style>p {display:none}</style><p style="display:block">Seen</p>',
        '<blockquote style="margin:0 0 0 40px;border:none">Seen</blockquote>',
        "<div>" * 900 + "Seen",
    ],
)
def test_visible_text_stays(read, shown):
    assert read(f"<div>Hello</div>{shown}", HTML).new_text.split() == ["Hello", "Seen"]


@pytest.mark.parametrize(
    "rest",
    [
        f'<div class="gmail_quote"><div>{WROTE}</div><blockquote>Which?</blockquote></div>',
        f'<blockquote type="cite"><div>{WROTE}</div><br><div>Which?</div></blockquote>',
        f'<div class="yahoo_quoted"><div>{WROTE}</div><div><br></div><div>Which?</div></div>',
        "<hr><div><b>From:</b> Shop<br><b>Sent:</b> 3 May 2027<br><b>Subject:</b> Tea</div>Which?",
        f'<div class="gmail_signature">tea lover</div>{WROTE}<blockquote>Which?</blockquote>',
    ],
)
def test_each_mailers_history_is_removed(read, rest):
    body = read(f"<div>Blue.</div>{rest}", HTML)
    assert body.new_text == "Blue."
    assert body.quoted.endswith("Which?")


def test_answers_between_blockquotes_stay(read):
    html = f"{WROTE}<blockquote>Colour?</blockquote>Blue<blockquote>Size?</blockquote>Large"
    assert read(html, HTML).new_text == "> Colour?\nBlue\n\n> Size?\nLarge"


def test_a_message_typed_into_the_signature_box_stays(read):
    html = 'Hello<div class="gmail_signature">The lid is cracked.<br>Can you replace it?</div>'
    assert read(html, HTML).new_text.endswith("The lid is cracked.\nCan you replace it?")


def test_links_lists_and_tables_stay_readable(read):
    html = (
        '<p>See <a href="https://shop.example/p?a=1&amp;b=2">this pot</a> at '
        '<a href="https://www.shop.example/">shop.example</a></p>'
        "<ol><li><p>Lid</p><li>Cup</ol><table><tr><td>4417<td>2</table><pre>a\nb</pre>"
    )
    assert read(html, HTML).new_text == (
        "See this pot <https://shop.example/p?a=1&b=2> at shop.example\n\n"
        "1. Lid\n\n2. Cup\n4417 2\na\nb"
    )


def test_an_image_pasted_as_a_data_url_is_a_file(read):
    body = read('Look <img src="data:image/png;base64,UE5H">', HTML)
    assert body.files == (MailFile("attachment.png", "image/png", b"PNG"),)


@pytest.mark.parametrize(
    ("plain", "html", "expected"),
    [
        ("Hello SECRET", "Hello <i hidden>SECRET</i>", "Hello"),
        ("SECRET", "Hello", "Hello"),
        ("SECRET", "<i hidden>SECRET</i>", ""),
        ("Hello", "<div><br></div>", "Hello"),
        ("Lid   2\nCup  10", "<pre>Lid   2\nCup  10</pre>", "Lid   2\nCup  10"),
        ("Order 44172 cups", "<div>Order 4417</div><div>2 cups</div>", "Order 4417\n2 cups"),
    ],
)
def test_the_html_decides_what_the_mail_says(read, plain, html, expected):
    parts = f"--b\n\n{plain}\n--b\nContent-Type: text/html\n\n{html}\n--b--\n"
    assert read(parts, "multipart/alternative; boundary=b").new_text == expected
