"""Recognises messages made of nothing but stock phrases, such as "ok, thanks a lot!"."""

from enum import Enum, auto

from services.cognition.routing.matching import entries, tokens


class Phrase(Enum):
    PLEASANTRY = auto()
    HOW_ARE_YOU = auto()  # the only questions that are small talk
    CLOSING = auto()
    NOD = auto()  # a go-ahead if there is work to go ahead with
    INSTRUCTION = auto()
    FILLER = auto()


_LISTS = {
    Phrase.PLEASANTRY: """
        hi | hello | hey | heya | hiya | yo | howdy | greetings | gm | morning | mornin | evening
        afternoon | good morning | good afternoon | good evening | good day | hi there | hey there
        hello there | hi again | hello again | i'm back | i'm home | long time no see | welcome back
        saying hi | nice to meet you | good to see you | nice to see you | happy new year
        merry christmas | happy holidays | happy weekend | happy friday | happy monday | lol | lmao
        rofl | ha | hah | haha | hahaha | hahahaha | hehe | hehehe | heh | xd | wow | whoa | yay
        aw | oops | hm | cool | nice | nice one | neat | awesome | amazing | lovely | cute | funny
        interesting | good one | i see | got it | gotcha | makes sense | fair enough | noted | np
        no worries | no problem | you're welcome | my bad | not bad | not much | i'm good | i'm fine
        doing well | love you | i love you | love it | you too | same to you | me too
        hey you | hello you | brilliant | fantastic | wonderful | sweet | hilarious | omg | phew
        buenas tardes | buonasera | guten abend | nice weather | lovely weather | nice day
        lovely day | beautiful day
        天氣真好 | 天氣不錯 | 今天天氣真好 | 今天天氣不錯
        你好 | 您好 | 嗨 | 哈囉 | 哈嘍 | 安安 | 早 | 早安 | 早上好 | 午安 | 中午好 | 下午好
        晚上好 | 大家好 | 好久不見 | 我回來了 | 我回來啦 | 我來了 | 我到家了 | 新年快樂 | 聖誕快樂
        週末愉快 | 哈 | 呵 | 嘿 | 嘻 | 哇 | 笑死 | 好笑 | 有趣 | 厲害 | 可愛 | 酷 | 666 | 233
        了解 | 瞭解 | 明白 | 懂了 | 知道了 | 原來如此 | 不客氣 | 沒關係 | 加油 | 愛你
        hola | buenos días | buenas | bonjour | bonsoir | salut | hallo | guten morgen | guten tag
        ciao | buongiorno | olá | oi | bom dia | boa tarde | привет | доброе утро | merhaba
        こんにちは | こんばんは | おはよう | おはようございます | 안녕 | 안녕하세요 | مرحبا
    """,
    Phrase.HOW_ARE_YOU: """
        how are you | how are you doing | how are u | how r u | how's it going | how's your day
        how are things | how have you been | what's up | wassup | sup | you there | are you there
        how's your morning | how's your evening | how's your day going | how's your evening going
        how was your day | how's life | how's everything | how you doing | what's new
        and you | how about you | what about you | not bad you | good you | fine you
        你好嗎 | 在嗎 | 在不在 | 你呢 | 最近好嗎 | 最近怎麼樣 | 吃了嗎 | 吃飽沒
    """,
    Phrase.CLOSING: """
        thanks | thank you | thank u | thx | ty | tysm | cheers | many thanks | no thanks
        no thank you | thanks again | thanks for the help | thanks for your help | appreciate it
        much appreciated | you're the best | you rock | well done | good job | great job | nice work
        that worked | it worked | it works | it works now | that helps | that helped | that's all
        bye | goodbye | good night | goodnight | night | nite | gn | sleep well | sweet dreams | cya
        see you | see ya | see you later | see you soon | see you tomorrow | talk later | talk soon
        ttyl | brb | gtg | gotta go | off to bed | going to bed | take care | have a good one
        catch you later | later | talk tomorrow | nighty night | ta | thank you kindly
        have a good day | have a nice day | have a great day | have a good weekend
        謝謝 | 謝謝你 | 謝謝您 | 感謝 | 感謝你 | 多謝 | 感恩 | 3q | 辛苦了 | 辛苦你了 | 不用了謝謝
        再見 | 掰掰 | 拜拜 | 晚安 | 明天見 | 回頭見 | 下次聊 | 晚點聊 | 先這樣 | 我去睡了 | 好夢
        明天聊 | 改天聊 | 待會見 | 我去忙 | 我先去忙 | 我先走了 | 我去吃飯 | 睡覺去 | 搞定了
        gracias | muchas gracias | adiós | buenas noches | merci | merci beaucoup | bonne nuit
        danke | tschüss | gute nacht | grazie | obrigado | obrigada | boa noite | спасибо | пока
        ありがとう | ありがとうございます | おやすみ | 감사합니다 | 고마워 | شكرا
    """,
    Phrase.NOD: """
        ok | okay | okey | okie | okie dokie | k | alright | all right | right | fine | good
        great | perfect | excellent | 好 | 好的 | 嗯 | 收到 | 不錯 | 太好了 | 棒
        太棒了 | 讚 | 完美
    """,
    Phrase.INSTRUCTION: """
        yes | yeah | yep | yup | y | sure | please | pls | of course | absolutely | definitely
        agreed | correct | exactly | do it | do that | do so | go | go ahead | go for it | go on
        let's go | let's do it | let's do that | sounds good | looks good | lgtm | ship it | proceed
        continue | carry on | keep going | next | more | again | retry | why not | no | nope | nah
        是 | 是的 | 對 | 沒錯 | 可以 | 行 | 要 | 沒問題 | 同意 | 確定 | 當然 | 就這樣 | 就這樣做
        就這麼做 | 就這麼辦 | 做吧 | 來吧 | 開始 | 動手 | 執行 | 繼續 | 請 | 麻煩你 | 拜託
        不 | 不要 | 不是 | 不用 | sí | hazlo | dale | vale | oui | vas-y | d'accord | ja | mach das
        weiter | sim | да | давай | はい | お願いします | 続けて | 네 | 응 | 계속
    """,
    Phrase.FILLER: """
        oh | ah | well | so | very | really | just | then | now | today | so much | very much
        a million | a bunch | a ton | as always | for now | for that | for everything | too
        a lot | that's | mate | friend | my friend | buddy | dear | man | dude | all | everyone
        啊 | 呀 | 啦 | 囉 | 喔 | 哦 | 噢 | 唷 | 喲 | 耶 | 吧 | 了 | 那 | 很 | 真 | 非常
    """,
}
_PHRASES = {tokens(entry): kind for kind, listing in _LISTS.items() for entry in entries(listing)}
_LONGEST = max(map(len, _PHRASES))
_NODS = str.maketrans(dict.fromkeys("👍👌✅✔🆗", " ok "))


def stock_phrases(text: str) -> set[Phrase] | None:
    """The kinds of phrase in a casefolded excerpt, or None if it says anything besides."""
    rest = tokens(text.translate(_NODS))
    kinds = set()
    while rest:
        starts = (rest[:size] for size in range(_LONGEST, 0, -1))
        phrase = next((start for start in starts if start in _PHRASES), None)
        if phrase is None:
            return None
        kinds.add(_PHRASES[phrase])
        rest = rest[len(phrase) :]
    return None if kinds == {Phrase.FILLER} else kinds
