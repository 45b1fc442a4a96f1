from ted_policy.support.wording import text_table


def test_numbers_go_right_and_a_chinese_character_is_two_columns_wide():
    rows = [["你好吗", 7, "two\nlines"], ["hi", "12.5 s", ""]]
    assert text_table(["text", "time", "note"], rows).splitlines() == [
        "text      time  note",
        "------  ------  ---------",
        "你好吗       7  two lines",
        "hi      12.5 s",
    ]
