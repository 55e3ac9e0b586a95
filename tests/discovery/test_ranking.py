import pytest

from parlant_core.discovery.index import Entry, Index


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A reimbursement, please", "refund"),
        ("Give me my money back", "refund"),
        ("passwrd", "password"),
        ("ÍNVOÍCE", "invoice"),
        ("my \ud83d package\0", "parcel"),
    ],
)
async def test_a_rule_is_found_by_meaning_signal_or_spelling(top, shop, text, expected):
    assert await top(shop, text) == [expected]


async def test_hits_come_best_first_up_to_the_limit(shop, embedder):
    index = await Index.build(shop, embedder, None)
    scores = [hit.score for hit in await index.search("Late parcel", 100)]
    assert len(scores) == len(shop)
    assert scores == sorted(scores, reverse=True)
    assert 1 >= scores[0] > 0.5 > scores[1] >= 0
    assert len(await index.search("Late parcel", 2)) == 2
    assert await index.search("Late parcel", 0) == await index.search("Late parcel", -1) == []


@pytest.mark.parametrize("joint", [". ", " and ", ", but ", "\r\n\r\n", "。"])
async def test_a_second_topic_is_not_crowded_out_by_the_first(top, shop, joint):
    lookalikes = [Entry(f"like-{c}", f"Parcel tracking shows {c} damaged contents") for c in "abcd"]
    text = f"Parcel tracking shows damaged contents{joint}Forgotten password"
    assert "password" in await top(shop + lookalikes, text, 2)


async def test_an_anti_signal_pushes_a_lookalike_down_and_spares_a_true_match(top, shop):
    other = Entry("newsletter", "Stop sending newsletter emails")
    plain = Entry("order", "Cancel order")
    guarded = Entry("order", "Cancel order", anti_signals=("cancel newsletter",))
    assert await top([*shop, other, plain], "cancel newsletter") == ["order"]
    assert await top([*shop, other, guarded], "cancel newsletter") == ["newsletter"]
    assert await top([*shop, other, guarded], "cancel order") == ["order"]


@pytest.mark.parametrize(
    ("condition", "messages"),
    [
        ("Asks about model XR-{}", ["Order 5-12 is late. Is the XR-731 good?", "xr731", "XR 731"]),
        ("The app shows error {}", ["I got 731 again", "Error 731 after 12 tries"]),
    ],
)
async def test_an_exact_code_wins_among_a_thousand_lookalikes(embedder, condition, messages):
    entries = [Entry(str(number), condition.format(number)) for number in range(1_000)]
    index = await Index.build(entries, embedder, None)
    for message in messages:
        assert (await index.search(message, 1))[0].id == "731"


async def test_a_code_does_not_hide_the_request_beside_it(top, shop):
    entries = [*shop, Entry("kettle", "Facts on the KT-40")]
    assert await top(entries, "Reimbursement for my KT-40", 2) == ["kettle", "refund"]


async def test_a_bare_amount_is_not_a_code(top, shop):
    entries = [*shop, Entry("tip", "Tipping", signals=("Can I tip 100 at 5pm in 2030?",))]
    assert await top(entries, "Refund wanted of 100 by 5pm, 2030") == ["refund"]


async def test_a_short_answer_finds_its_topic_in_earlier_messages(top, shop):
    earlier = ["Forgotten password", "Done.", "Copy of an invoice", "Which one?"]
    found = await top(shop, "yes, the second one", 2, earlier=earlier)
    assert found == ["invoice", "password"]


async def test_a_new_topic_outranks_earlier_ones(top, shop):
    assert await top(shop, "my package", earlier=["Forgotten password"] * 9) == ["parcel"]


async def test_history_is_not_embedded_again(shop, embedder):
    index = await Index.build(shop, embedder, None)
    await index.search("Hello. My package is lost", 3)
    embedder.seen.clear()
    await index.search("Any news?", 3, earlier=["Hello. My package is lost"])
    assert embedder.seen == ["Any news?"]


@pytest.mark.parametrize("position", [0, 400, 800])
@pytest.mark.parametrize("request_", ["Is a reimbursement possible?", "I want my\nmoney back."])
async def test_a_request_anywhere_in_a_long_mail_is_found(top, shop, embedder, position, request_):
    lines = [
        f"On day {n} we walked along the river until the evening turned cold." for n in range(800)
    ]
    lines.insert(position, request_)
    assert await top(shop, " ".join(lines)) == ["refund"]
    assert sum(map(len, embedder.seen)) < 1_500


@pytest.mark.parametrize("filler", ["x", " ", "\n", "a b and ", "退"])
async def test_little_of_an_enormous_text_is_embedded(top, shop, embedder, filler):
    assert "password" in await top(shop, filler * 1_000_000 + " Forgotten password", 2)
    assert sum(map(len, embedder.seen)) < 1_500


async def test_any_passage_of_a_long_policy_finds_it_once(top, shop):
    clauses = [
        f"Section {n}: staff treat every visitor with courtesy at all times." for n in range(90)
    ]
    clauses.insert(
        60, "Animals\n\nGuide dogs may enter the warehouse with their owners, on a lead."
    )
    entries = [*shop, Entry("handbook", "\n\n".join(clauses))]
    found = await top(entries, "May guide dogs enter?", 100)
    assert found[0] == "handbook"
    assert len(found) == len(entries)
    assert await top(entries, "Late parcel") == ["parcel"]


@pytest.mark.parametrize(
    ("other", "condition", "message"),
    [
        ("客户询问配送时间", "客户想要退款", "我可以退款吗？"),
        ("パスワードを忘れた", "配送先の住所を変更したい", "住所の変更はできますか"),
        ("비밀번호를 잊음", "환불을 원함", "환불이 되나요"),
        ("Клиент хочет вернуть товар", "Клиент спрашивает о доставке", "Когда ДОСТАВКА?"),
        ("ग्राहक पासवर्ड भूल गया", "ग्राहक रिफंड चाहता है", "मुझे रिफंड चाहिए"),
        ("ลูกค้าต้องการคืนเงิน", "ลูกค้าลืมรหัสผ่าน", "ฉันลืมรหัสผ่าน"),
        ("نسي كلمة المرور", "يسأل عن التوصيل", "متى التَّوصِيل؟"),
    ],
)
async def test_words_match_in_any_script(top, other, condition, message):
    assert await top([Entry("other", other), Entry("right", condition)], message) == ["right"]


@pytest.mark.parametrize("text", ["", " \n", "?!", "👍"])
async def test_a_text_without_words_has_only_its_history_to_go_on(top, shop, text):
    assert await top(shop, text) == []
    assert await top(shop, text, earlier=["", "Late parcel"]) == ["parcel"]


async def test_an_empty_index_finds_nothing_and_embeds_nothing(top, embedder):
    assert await top([], "refund") == await top([Entry("blank", " ")], "refund") == []
    assert embedder.seen == []


async def test_sparse_rules_still_rank(top):
    assert await top([Entry("only", "a")], "anything") == ["only"]
    entries = [Entry("blank", ""), Entry("hours", "Hours"), Entry("signal", "", ("", "refund"))]
    assert await top(entries, "refund", 5) == ["signal", "hours"]
