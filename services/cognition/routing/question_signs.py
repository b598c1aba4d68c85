"""Signs of a question in the major languages, whether or not its mark was typed.

A false alarm only sends small talk to the standard model, so the lists are generous.
"""

from services.cognition.routing.matching import pattern

QUESTION_MARK = pattern(anywhere="[?¿؟՞፧‽❓❔]")

# A line or two for each of: Spanish and Portuguese, French and Italian, German and Dutch, the
# Nordic languages, Slavic in both scripts, Turkish, Indonesian and Tagalog, Vietnamese, Hindi in
# Latin letters and Swahili, Greek, Arabic and Persian, Hebrew.
FOREIGN_QUESTION = pattern(
    words=r"""
        qu[eéê] | qui[eé]n | c[oó]mo | cu[aá]l | [cq]u[aá]n[dt][oa]s? | d[oó]nde | onde
        quem | qual | por ?qu[eéê] | puedes | hay | cadê | pode
        qu | qui | quoi | quel(?:le)?s? | quand | où | comment | combien | pourquoi | est-ce
        \w+-(?:tu|vous|il|je) | chi | che | cosa | come | dove? | perch[eé] | quale
        was | wer | wie | wieso | wieviel | wo | woher | wohin | wann | warum | welche[mnrs]? | ist
        kannst | hast | bist | gibt | waar | waarom | wanneer | hoe | hoeveel | welke?
        vad | vem | varför | hur | när | hva[dr]? | hvem | hvor\w* | mikä | mitä | missä | miksi
        co | kto | kdo | gdzie | kde | kiedy | kdy | jak\w* | ile | czy | dlaczego | proč | któr\w+
        что | кто | где | куда | когда | почему | зачем | как\w* | сколько | котор\w+ | ли | можно
        що | хто | де | коли | чому | як\w* | скільки | чи
        ne | nedir | neden | niye | nere\w+ | nas[ıi]l\w* | kim | kaç\w* | hangi | m[ıiuü](?:s\w+)?
        apa\w* | siapa | kapan | (?:di|ke)?mana | berapa | kenapa | mengapa | bagaimana | gimana
        ano | sino | saan | kailan | bakit | paano | magkano | ba
        gì | ai | đâu | nào | sao | mấy | bao (?:nhiêu|giờ|lâu) | không$ | chưa$
        kya | kaun | kab | kahan | kyun? | kaise | kitn[aei] | nini | nani | wapi | lini | gani
        τι | ποι\w+ | πού | πότε | π[ώω]σ | γιατί | πόσ\w+
        ما | ماذا | من | متى | [أا]ين | كيف | كم | لماذا | هل | شو | ليش | وين | چرا | چی | چه | کجا
        چطور | چند | آیا | کی | מה | מי | איפה | מתי | למה | איך | כמה | האם
    """,
    # Japanese, Korean, Thai, Hindi and Bengali, where word edges are of no use.
    anywhere=r"""
        何 | なに | なん | なぜ | どう | どこ | どれ | どの | どっち | だれ | いつ | いくら
        (?:か|かな|の|(?<!にち)(?<!ばん)は)\W*$
        뭐 | 뭔 | 무엇 | 무슨 | 누구 | 누가 | 언제 | 어디 | 왜 | 어떻 | 어때 | 어느 | 얼마 | 몇
        (?:까|까요|나요|가요|니|냐)\W*$
        ไหม | มั้ย | อะไร | ใคร | ไหน | เมื่อไ | ทำไม | ทําไม | ยังไง | อย่างไร | เท่าไ | กี่ | หรือ
        क्या | कौन | कब | कहा | क्यों | कैस | कितन | কি | কী | কেন | কোথায | কখন | কত
    """,
)
