"""Signs that a message may be deep: too weak to buy the deep model, enough to ask the classifier.

The classifier races the standard model, so a false alarm costs a small call and no time.
"""

import re

from services.cognition.routing.deep_patterns import TECHNICAL_WORD
from services.cognition.routing.jargon import has_jargon, learned_words
from services.cognition.routing.matching import length, pattern

# Lengths in words. People confide at length, but a long question is seldom a simple one.
_LONG_TASK = 18
LONG = 80

_DEMANDING = pattern(
    words=r"""
        compare | evaluate | assess | analysis | design | architecture | optimi[sz]e | implement
        estimate | forecast | solve | proof | integral | equations? | probability | statistics?
        strategy | trade-?offs? | pros and cons | in detail | step by step | evidence | algorithms?
        (?:review|audit|go through|summari[sz]e) (?:this|these|my) | essay | thesis | report on
        thorough(?:ly)? | detailed | comprehensive | comparison | studies | research on | theories
        show that | derivative | matrix | valuation | portfolio | contract | dataset | scalab\w+
        prove | compute | contrast | examine | weigh (?:up|the) | model | work out | figure out
        walk me through | break down | lay out | map out | poke holes | stress.test | steelman
        to what extent | (?:for|and) against | (?:effects?|impacts?|consequences|causes) of
        taking into account | accounting for | assuming | suppose | given (?:an?|that|the)
        under the hood | from scratch | first principles | at scale | in production
    """,
    anywhere="""
        評估 | 優化 | 設計 | 規劃 | 策略 | 論文 | 優缺點 | 利弊 | 方程 | 機率 | 概率 | 統計 | 建模
        財報 | 審查 | 詳細 | 深入 | 報告 | 合約 | 合同 | 估值 | 模型 | 積分 | 矩陣 | 已知 | 比較一下
    """,
)

_NOTATION = pattern(
    anywhere=r"""
        https?:// | [\w)] ?[=^<>] ?[\w(-] | [a-z]_[a-z] | \w[(\[]\w | [{}\\|∫∑∏√∂∇≤≥≠∞∈πλσθ]
        \s--?[a-z] | [-=]> | && | \$[a-z(] | \b\d+\.\d+\.\d | \bv\d+\b | \b0x[\da-f]
        [a-z]{2}\.(?!com|org)[a-z]{2} | \b\d?[a-z] ?[+*] ?\w | \w/\w{1,30}/[a-z]
        [\u4e00-\u9fff] ?(?!ok|app)[a-z]{3} | [a-z]{3}(?<!app) ?[\u4e00-\u9fff]
    """
)

# Read before case is folded: acronyms, camelCase, and a name with a version.
_NAME = re.compile(
    r"""(?<![A-Za-z0-9]) (?!
        (?:OK|TV|UK|USA?|EU|AM|PM|ID|DIY|NYC|LA|OMG|LOL|ASAP|BBQ|GP|CV|NBA|SO|NOT|PS|BTW|FYI
        |iPhone|iPad|YouTube|WhatsApp|TikTok|WiFi|Mc[A-Z][a-z]+) (?![A-Za-z])
    ) (?: [A-Z]{2,8}\d{0,3}s? (?![A-Za-z0-9]) | [A-Za-z][a-z]{0,20}[a-z][A-Z]
        | [a-z][A-Z]{2} | [A-Z][a-z]{1,20}[ ]\d{1,2}\.\d )""",
    re.VERBOSE,
)

_MAKING_OR_MENDING = pattern(
    words=r"""
        write | build | create | convert | fix | set ?up | configure | automate | generate | migrate
        run(?:s|ning)? | fail(?:s|ed|ing)? | throws | wrong | slow | broken | hangs | work(?:ing)?
        explain | keeps | stuck | won'?t | difference | how (?:do i|can i|to) (?:use|make|add|call)
    """,
    anywhere="寫 | 修 | 設定 | 配置 | 安裝 | 自動 | 失敗 | 跑不 | 無法 | 不會 | 很慢 | 原理 | 區別",
)

_TASK = pattern(
    words="""
        how (?:do|does|can|would|should|to) | why | explain | describe | discuss | calculate | find
        determine | outline | plan | write | draft | difference | (?:what|which) (?:is|are|would)
        should (?:i|we) | what's | help me | give me | i need
    """,
    anywhere="如何 | 怎麼 | 為什麼 | 為何 | 解釋 | 說明 | 計算 | 幫我 | 請 | 哪些",
)

_SEVERAL_PARTS = pattern(
    words="""
        (?:and|then) (?:then )?(?:explain|justify|show|rank|list|propose|identify|recommend|flag)
        including | with (?:examples|sources|references|numbers)
    """,
    anywhere=r"(?:^|\s)\(?[2b][.)] | 、[^、]{1,12}、 | 並(?:給|說|解|提|列|附|比|指) | 分別",
)

_LEAD_IN = "(?:^|(?:please|you|to|i|me|ok|now|and|also),? )"

# Everyday things to have made are few, and the others are endless, so the few are listed.
_COMMISSION = pattern(
    words=rf"""
        {_LEAD_IN}(?:write|build|create|develop|generate|configure|automate)
        put together | draw up | set up
    """,
    anywhere="寫[一個份] | 做一?[個份] | 搭建 | 開發[一個] | 制定 | 擬定 | 實現 | 實作",
)
_EVERYDAY_WORK = pattern(
    words="""
        poem | haiku | limerick | story | song | joke | toast | note | text | message | e-?mail
        letter | card | caption | reply | list | playlist | reminder | alarm | timer | habit | bio
    """,
    anywhere="詩 | 故事 | 歌 | 笑話 | 祝福 | 信 | 卡片 | 文案 | 清單 | 菜",
)


def may_be_deep(text: str, cased: str) -> bool:
    """`cased` is an excerpt, and `text` is the same casefolded."""
    return bool(
        length(text) > LONG
        or has_jargon(text)
        or _DEMANDING.search(text)
        or _NOTATION.search(text)
        or (not cased.isupper() and _NAME.search(cased))  # shouting is no acronym
        or (_MAKING_OR_MENDING.search(text) and TECHNICAL_WORD.search(text))
        or (_COMMISSION.search(text) and not _EVERYDAY_WORK.search(text))
        or _is_hard_task(text)
    )


def _is_hard_task(text: str) -> bool:
    learned = learned_words(text)
    if not _TASK.search(text):
        return learned >= 3
    # Each learned word counts as much as half of a long task.
    return length(text) / _LONG_TASK + learned / 2 > 1 or bool(_SEVERAL_PARTS.search(text))
