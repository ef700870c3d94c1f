import pytest

from ladder.stats.pair_likeness import UNLIKE, GiveAway, give_aways, likeness
from ladder.stats.similarity import Overlap, Seen, near_duplicates, overlaps

SAME_AND_OTHER = [
    ("Move the receipt code in the mailer into its own service", "Add a log line to checkout"),
    ("每当订单发货时都向消息队列发布一个新的事件", "请把这个函数里的局部变量改个名字"),
    ("注文が発送されるたびにイベントをキューへ送ってください", "この関数の変数名を変えてください"),
    ("ส่งเหตุการณ์ไปยังคิวทุกครั้งที่มีการจัดส่งคำสั่งซื้อ", "เปลี่ยนชื่อตัวแปรในฟังก์ชันนี้"),
    (
        "주문이 배송될 때마다 새 이벤트를 메시지 큐에 발행해 주세요",
        "이 함수의 변수 이름을 바꿔 주세요",
    ),
    ("जब भी कोई ऑर्डर भेजा जाए तो कतार में एक संदेश डालें", "इस फ़ंक्शन का नाम बदलें"),
]


@pytest.mark.parametrize(("text", "other"), SAME_AND_OTHER)
def test_copies_repeats_and_likeness_are_found_in_any_script(text, other):
    wording = {"wording": f"For example: {text.upper()}! And so on."}
    assert overlaps({"a": text, "b": other}, wording) == [Overlap("a", "wording", 1.0)]
    repeats = near_duplicates({"a": text, "b": other, "c": text + " now"})
    assert [(each.name, each.source) for each in repeats] == [("c", "a")]
    assert likeness(text, other) < UNLIKE < likeness(text, text[:-4])


def test_seven_shared_words_are_not_a_copy_and_eight_are():
    text = {"a": "one two three four five six seven eight nine ten"}
    assert overlaps(text, {"s": "one two three four five six seven stop"}) == []
    assert overlaps(text, {"s": "one two three four five six seven eight"})[0].share == 0.8


def test_a_short_text_matches_whole_and_a_tiny_one_only_its_equal():
    texts = {"short": "Switch the database to Postgres", "tiny": "Fix it", "empty": ""}
    sources = {"long": "If asked to switch the database to postgres, fix it first"}
    assert [each.name for each in overlaps(texts, sources)] == ["short"]
    assert [each.name for each in overlaps(texts, {"same": "fix it."})] == ["tiny"]


def test_a_template_that_all_texts_share_is_not_a_copy():
    opening = "You are working in a small shop and should answer in plain words."
    texts = {str(n): f"{opening} Task {n} is item{n}" for n in range(10)}
    found = overlaps(texts, {"template": opening, "copy": texts["3"]})
    assert [each for each in found if each.share == 1] == [Overlap("3", "copy", 1.0)]
    assert overlaps(texts, {"template": opening}) == []


def test_a_repeat_is_found_among_thousands_from_one_template():
    seen = Seen({str(n): f"please add item{n} and part{n} to the shop" for n in range(3000)})
    assert seen.repeated("new", "Please add item7 and part7 to the shop now").source == "7"
    assert seen.repeated("new", "please add apples and pears to the shop") is None


def test_a_word_on_one_side_only_gives_it_away():
    positives = [f"Change {thing} to use Kafka" for thing in "abcd"]
    negatives = [f"Change {thing} to use {thing}{thing}" for thing in "abcd"]
    assert give_aways(positives, negatives) == [GiveAway("kafka", "positive", 4, 0)]
    assert give_aways(positives[:3], negatives[:3]) == []
    assert give_aways(positives, []) == []
