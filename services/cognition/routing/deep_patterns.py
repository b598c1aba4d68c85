"""Signs of code, analysis and research."""

from services.cognition.routing.matching import pattern

_LANGUAGE = "(?:python|java|rust|ruby|swift|react|bash|shell|node|perl)"

SOURCE_CODE = pattern(
    words=r"""
        (?:def|fn|func|function) \w+(?=\() | (?:const|let|var) \w+(?= ?=)
        from [\w.]{1,60} import \w+
        ^import [\w.]+$ | select (?:\*|\w+(?:, ?\w+){1,9}) from | from \w+ where \w+ ?[=<>] ?\S+
        \w{1,40}\.(?:py|js|ts|tsx|jsx|rs|cpp|java|rb|sh|sql|toml|ya?ml) | traceback
        (?:type|value|key|index|name|syntax|attribute|import|runtime|reference)error
        [a-z]{4,40}exception | sudo | chmod | grep | ssh | curl -\w+ | (?:pip|apt) install
    """,
    anywhere=r"""
        ``` | \w\(\) | \);$ | \) ?\{$ | \) => | #include | </[a-z]{1,10}>
        (?<![\w/])~?/(?:etc|usr|var|tmp|opt|dev|proc)/ | \bo\((?:n|log|1\)) | \w\(\w{1,30}\(\w
        \w::\w | \w\.\w{2,30}\(\w | `\w{1,40}`
    """,
)

PROGRAMMING = pattern(
    words=rf"""
        javascript | typescript | golang | kotlin | haskell | php | c\+\+ | c# | sql | html | css
        postgres(?:ql)? | mysql | sqlite | mongodb | redis | graphql | json | yaml | regexp?
        docker(?:file)? | kubernetes | k8s | nginx | systemd | terraform | git | npm | cron(?:tab)?
        django | fastapi | numpy | pytorch | pytest | asyncio | node\.?js | powershell | vba | oauth
        webhooks? | refactor(?:ing)? | debug(?:ging)? | segfault | stack ?trace | compiler
        unit tests? | pull request | merge conflicts? | memory leak | race condition | linked list
        binary (?:search|tree) | (?:time|space) complexity | recursion | microservices?
        (?:excel|spreadsheet) (?:formula|macro) | source code | code review | system design
        (?:my|this|write|write some|write the|review the) code(?! of| word| name| for the)
        vue | svelte | next\.?js | webpack | laravel | tensorflow | matplotlib | jupyter | xcode
        ansible | kafka | grpc | jwt | cors | websockets? | localhost | mutex | stdout | stderr
        dataframes? | hash ?(?:map|table) | rate limiter | load balancer | dynamic programming
        (?:in|using) (?:python|rust|bash) | {_LANGUAGE} (?:script|code|program|app|function|class)
        write (?:me )?an? (?:\w+ )?(?:function|program|parser|query|scraper)
    """,
    anywhere="""
        程式碼 | (?<!優惠)(?<!郵政)代碼 | 源碼 | 原始碼 | 函式 | 寫程式 | 編程 | 編譯 | 除錯 | 調試
        報錯 | 重構 | 演算法 | 算法 | 資料庫 | 數據庫 | 正則 | 正規表 | 單元測試 | 微服務 | 遞迴
        遞歸 | 多線程 | 執行緒 | 資料結構 | 數據結構 | 時間複雜度 | 系統架構
        動態規劃 | 寫.{0,12}(?:程式|程序|爬蟲|函數)
    """,
)

# Each has an everyday meaning too, so it takes two different ones to mean programming.
TECHNICAL_WORD = pattern(
    words=rf"""
        {_LANGUAGE} | pandas | linux | api | code | bugs? | script | function | class(?:es)? | array
        variable | loop | string | dict | error | exception | server | database | schema | query
        index | cache | deploy | compile | install | implement | algorithm | parse | async | thread
        component | render | endpoint | token | https?(?!:) | csv | logs? | commit | repo | backend
        frontend | div | pointer | returns | config | proxy | runtime | syntax | integer | crashes
        flask | angular | aws | lambda | github | ubuntu | kernel | cpu | gpu | dns | tcp | tls
        ssl | app | callbacks? | promises | nested | object | module | package
        dependency | framework | 40[134] | 50[23]
        container | upload | timeout | null | undefined | boolean | tuple | struct | enum | plugin
        requests | latency | migration | branch | terminal | cli | sdk | xml
    """,
    anywhere="""
        程式 | 程序 | 腳本 | 函數 | 變數 | 變量 | 陣列 | 數組 | 迴圈 | 伺服器 | 服務器 | 部署 | 接口
        前端 | 後端 | 爬蟲 | 排序 | 索引 | 快取 | 緩存 | 記憶體 | 內存 | 架構 | 實作 | 實現 | 錯誤
        元件 | 組件 | 模組 | 模塊 | 套件 | 框架 | 容器 | 參數 | 字串 | 字符串 | 批量 | 批次 | 異步
    """,
)

ANALYSIS = pattern(
    words=r"""
        analy[sz]e | (?:an|detailed|full|data|statistical|swot|benefit|cause) analysis | critique
        (?:^|please |you |to |and )(?:research|investigate|derive) | do (?:some )?research
        deep dive | in[- ]depth | literature review | cite (?:\w+ )?sources | with citations
        prove (?:that|the) | theorem | eigenvalues? | differential equations? | business plan
        (?:linear|logistic) regression | t-test | anova | financial model | market siz(?:e|ing)
        (?:compare|evaluate|assess) .{0,120}(?:in detail|trade-?offs?|thoroughly|risks)
        think (?:\w+ ){0,2}(?:carefully|deeply|step by step)
        (?:thorough|detailed|comprehensive|rigorous) (?:\w+ )?(?:comparison|review|report|breakdown)
        methodology | p-values? | confidence intervals? | meta-analysis | by induction
    """,
    anywhere="""
        分析(?!師) | 調研 | 研究一下 | (?:幫我|請|深入)研究 | 研究報告 | 文獻 | 推導 | 求證
        (?:^|請|幫我|如何|怎麼)(?:證明|評估) | (?:深入|詳細|全面)(?:比較|對比|探討|評估)
        商業計[畫劃] | 可行性 | 微分方程 | 研究(?:進展|現狀|方法) | 附上?(?:出處|來源)
    """,
)
