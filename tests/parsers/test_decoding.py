import pytest

from envtriage.triage.verdict import judge
from envtriage_parsers import decode
from tests.support.reports import torch_report

CPU_BUILD = torch_report(torch="2.7.1+cpu", cuda="None", available=False)


@pytest.mark.parametrize("complaint", ["无法导入torch", "编译失败，怎么办？"])
def test_a_file_saved_in_gbk_keeps_its_complaint(complaint):
    text = f"{complaint}\n\n{CPU_BUILD}\n{complaint}"
    assert decode(text.encode("gbk")) == text
    assert judge(decode(text.encode("gbk"))).diagnosis.focus.kind.value == "complaint"


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("無法使用GPU，顯卡檢測不到", "gbk"), ("Größe über café “x” – no", "cp1252"), ("Не видит видеокарту", "cp1251")],
)
def test_other_code_pages_are_not_taken_for_it(words, encoding):
    text = f"{words}\n\n{CPU_BUILD}"
    assert decode(text.encode(encoding)) == text
