"""Signs of an ordinary conversation in English or Chinese: asking, confiding, following up."""

from services.cognition.routing.matching import pattern

_CLAUSE = r"(?:^|(?<=[.,!?:;] ))(?:(?:and|but|so|ok|hey|hi|now|also|just) )?"

QUESTION = pattern(
    words=rf"""
        (?:what|who|where|when|why|how)(?:'?s)? | wh?ats? | which | whose | wdym
        {_CLAUSE}(?:is|are|does|did|can|could|would|should|shall|any)(?:n'?t)? \w+
        (?:am|was|were|do|will|have|has|may) (?:i|you|u|we|they|it|there|the)
        (?:the|is|are|you|and|for|of|with|that|this)(?= [^?]{{0,200}}\?)
    """,
    anywhere=r"""
        嗎 | 呢 | 什麼 | 甚麼 | 怎 | 誰 | 哪 | 啥 | 咋 | 為何 | 如何 | 何時 | 幾 | 是否 | 能否
        可否 | 幹嘛 | 請問 | 多[少久大遠長高重] | (?P<verb>\w\w?)[不沒唔](?P=verb)
        沒有?$ | 咩 | 乜 | 點解 | 點樣 | 邊[個度]
    """,
)

REQUEST = pattern(
    words=rf"""
        please | pls | plz | help | explain | recommend | suggest | translate | summari[sz]e
        note that | keep in mind | sum up | any (?:ideas?|tips?|advice|thoughts)
        remember | remind | forget | (?:tell|give|show|teach|let|call|send|wake) me
        {_CLAUSE}(?:write|draft|rewrite|describe|define|list|name|find|search|look up|check|make)
        {_CLAUSE}(?:create|plan|add|set|cancel|delete|convert|calculate|pick|imagine|say|let's)
        ^(?:weather|news) | (?:price|cost|capital|meaning|population|definition) of | vs | versus
    """,
    anywhere=r"""
        請 | 幫我 | 幫忙 | 給我 | 告訴我 | 教我 | 叫我 | 推薦 | 建議 | 介紹 | 解釋 | 翻譯 | 總結
        記住 | 記得 | 記一下 | 提醒 | 忘掉 | 查一下 | ^[講說寫][一兩個首篇段封] | 新聞 | 價格
        ^[給幫來找查列算]\w{3}
    """,
)

# "im" and "die" are German words too, so they count only beside an English one.
PERSONAL = pattern(
    words=rf"""
        i'(?:m|ve|d|ll) | ive | my | we're | we've | {_CLAUSE}(?:i|we) \w+
        i (?:am|was|have|had|feel|think|want|need|like|love|hate|just|got|can'?t|don'?t)
        im (?:so|not|an?|at|in|on|off|just|really|very|still|going|gonna|getting|trying|having)
        im (?:tired|bored|hungry|sorry|done|late|happy|excited|allergic|thinking|moving)
    """,
    anywhere="我",
)

DISTRESS = pattern(
    words="""
        sad | lonely | alone | depressed | anxious | scared | afraid | worried | stressed | upset
        angry | hopeless | worthless | crying | panic | grief | died | dying | passed away
        funeral | suicid(?:e|al) | overdosed? | hurts? | pain | sick | bleeding | hospital | cancer
        emergency | sos | fired | laid off | divorced? | broke up | pregnant | forever
        feel(?:ing)? | miserable | exhausted | overwhelmed | heartbroken | nervous
        (?:i|me|to|ll|will|may|might|must|[cw]ould|gonna|wanna|just|rather|should) die | ^die$
        not (?:ok|okay|good|fine|well|great) | (?:bad|awful|terrible|rough) (?:day|night|news)
    """,
    anywhere=r"""
        難過 | 難受 | 傷心 | 痛 | 想哭 | 想死 | 不想活 | 自殺 | 憂鬱 | 抑鬱 | 焦慮 | 害怕 | 孤單
        孤獨 | 寂寞 | 崩潰 | 絕望 | 壓力 | 心情 | 失眠 | 睡不 | 失戀 | 分手 | 離婚 | 失業 | 生病
        住院 | 過世 | 去世 | 懷孕 | 救命 | 永別 | 不開心 | 不舒服 | ^不太?好$
        不想 | 好累 | 好煩 | 煩死
        [💔😢😭😞😔😥😰😨😱😡🆘] | :'?-?\(
    """,
)

# Leans on what was said before, so it belongs to the same piece of work.
FOLLOW_UP = pattern(
    words=rf"""
        (?:did|does|is|wo|not)(?:n'?t| not)? work(?:ing)? | still | again | instead | fail(?:s|ed)?
        broken? | wrong | same (?:error|problem|thing) | errors? | go ahead | continue
        (?:first|second|third|last|other) (?:one|option|way) | option \w | step \d | what about
        ^(?:yes|yeah|yep|no|nope|but|and|also|now|then|ok|okay) | ^(?:why|how|how so)\W*$
        tell me more | say more | elaborate
        {_CLAUSE}(?:add|remove|change|fix|use|run|try|rename|undo|revert|apply)
        (?<!time is )(?<!day is )it | (?:do|does|is|did|explain|about|would|will) th(?:at|is)
    """,
    anywhere=r"""
        還是(?:不|沒|一樣|有|會) | 不行 | 不對 | 沒用 | 失敗 | 錯了 | 再試 | 重試 | 再來
        繼續 | 然後呢 | 接下來 | 下一步 | 跑不 | 打不開 | 沒反應 | 再多?[說講]
        改成 | 改用 | 改一下 | 換成 | 加上 | 再加 | 第[一二三\d][個種步] | 剛[才剛]
        這樣 | 照你 | 它 | ^(?:那|但|可是|不過|好的?,) | ^為什麼\W*$ | ^\W*\?\W*$ | ^\d\W*$
    """,
)

# Shows that a text is in a language whose deep patterns would have matched.
ENGLISH_OR_CHINESE = pattern(
    words="the | and | about | with | that | this | have | been | are | you | than | from",
    anywhere=r"\A(?![\s\S]*[\u3040-\u30ff])[\s\S]*[\u4e00-\u9fff]",  # Han, but no kana
)
