"""Brings texts and word lists to one spelling, and compiles the lists.

A list is a string whose entries are separated by " | " or a line break. Chinese is written in
Traditional characters and matches Simplified too, provided that its characters are in `_PAIRS`.
"""

import re
import unicodedata

_PAIRS = """
    來来 係系 個个 傷伤 優优 內内 別别 則则 剛刚 劃划 動动 務务 厲厉 問问 喲哟 單单 嘍喽 囉啰
    執执 報报 壓压 夢梦 實实 審审 寫写 對对 導导 師师 幫帮 幹干 幾几 庫库 後后 愛爱 慮虑 憂忧
    憶忆 懷怀 戀恋 換换 據据 敗败 數数 時时 會会 業业 構构 樂乐 樣样 機机 歸归 殺杀 氣气 沒没
    測测 潰溃 為为 爲为 煩烦 獨独 獻献 現现 畫画 當当 瞭了 確确 碼码 種种 細细 紹绍 組组 結结
    絕绝 給给 統统 緒绪 線线 編编 緩缓 總总 繼继 續续 聖圣 腳脚 薦荐 蟲虫 複复 見见 規规 計计
    討讨 託托 記记 設设 訴诉 評评 試试 詳详 誕诞 誤误 說说 誰谁 調调 請请 論论 講讲 謝谢 證证
    譯译 議议 變变 讚赞 財财 資资 較较 辦办 迴回 這这 週周 過过 遞递 遠远 還还 邊边 郵邮 釋释
    錯错 長长 開开 間间 關关 陣阵 雜杂 離离 難难 頭头 題题 願愿 飽饱 體体 鬱郁 麼么 麽么 點点
    嗎吗 妳你 們们 聞闻 塊块 參参 異异 進进 狀状 處处 約约 積积 裝装 無无 覺觉 飯饭 應应 價价
    兩两 並并 佇伫 併并 勢势 區区 協协 叢丛 圓圆 學学 層层 幣币 徵征 戰战 捨舍 撲扑 擇择 擬拟
    斂敛 條条 極极 標标 樹树 橢椭 檢检 欄栏 權权 沖冲 湊凑 濃浓 營营 爭争 牆墙 產产 疊叠 發发
    稅税 競竞 節节 級级 經经 綜综 維维 網网 習习 詩诗 話话 誌志 負负 貨货 質质 賴赖 趨趋 載载
    選选 針针 鎖锁 鏈链 鏡镜 閉闭 隊队 險险 電电 響响 項项 預预 顯显 風风 驗验
"""
_FOLDED = str.maketrans({pair[0]: pair[1] for pair in _PAIRS.split()} | {"’": "'"})

# Scripts without spaces: Thai, Lao, Burmese, Khmer, kana and Han.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"  # so that "用Java寫" has word edges around "Java"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_TOKEN = re.compile(rf"{_LETTER}+|\w")
_STRETCHED = re.compile(r"([^\W\d])\1+")

# People say what they want at the start or the end. Reading no more bounds every pattern's time.
_END = 1000


def excerpt(text: str) -> str:
    """In Simplified, and without the middle of a paste. Patterns read it casefolded."""
    if len(text) > 2 * _END:
        text = f"{text[:_END]}\n{text[-_END:]}"
    return _fold(text).strip()


def length(text: str) -> float:
    """Roughly how many words a text has, in any script."""
    spaced, characters = _UNSPACED_CHARACTER.subn(" ", text)
    return sum(any(map(str.isalnum, word)) for word in spaced.split()) + characters / 2


def tokens(text: str) -> tuple[str, ...]:
    """Words, or characters in unspaced scripts. "heyyy" equals "hey", and "哈哈哈" equals "哈"."""
    return tuple(_TOKEN.findall(_STRETCHED.sub(r"\1", text.replace("'", ""))))


def entries(listing: str) -> list[str]:
    lines = _fold(listing).strip().splitlines()
    return [entry for line in lines for entry in line.strip().split(" | ") if entry]


def pattern(*, words: str = "", anywhere: str = "") -> re.Pattern[str]:
    """Compile two lists of regular expressions, of which `words` match only between word edges."""
    choices = entries(anywhere)
    if words:
        choices.append(f"(?<!{_LETTER})(?:{'|'.join(entries(words))})(?!{_LETTER})")
    return re.compile("|".join(choices), re.MULTILINE)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_FOLDED)
