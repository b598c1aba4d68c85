"""Specialist vocabulary. It leaves a message to the classifier, so the lists are generous."""

import re

from services.cognition.routing.matching import pattern

# Looked up in a set, which costs the same however long the list grows. Singular forms.
_WORDS = """
    div golang scala clojure elixir erlang lua perl matlab fortran cobol solidity
    latex verilog wasm bash zsh vim emacs neovim tmux linux unix debian ubuntu github gitlab aws
    azure gcp jenkins gradle maven cmake makefile helm prometheus grafana elasticsearch hadoop
    firebase supabase vercel heroku cloudflare tailwind redux jquery vite eslint jest cypress
    selenium flutter godot arduino scipy sklearn keras cuda tableau vlookup xlookup pivot macro
    spreadsheet api sdk cli xml csv dns tcp udp tls ssl vlan cpu gpu llm orm backend frontend
    database schema query queries endpoint runtime syntax compile async coroutine concurrency
    concurrent deadlock semaphore pointer allocator buffer heap cache caching shard sharding replica
    cluster node daemon kernel firmware socket subnet firewall proxy packet protocol payload header
    latency throughput middleware auth authentication encryption cipher hash hashing checksum
    deploy deployment pipeline repo repository rebase config dependency dependencies boolean tuple
    struct enum array integer iterator recursive constructor inheritance generic monad parse parser
    parsing parameter variable idempotent mutable immutable binary byte bitwise shader viewport
    partition queue transaction consensus distributed lambda embedding transformer neural gradient
    overfitting classifier tokenizer backprop inference dataset data benchmark simulate simulation
    algebra calculus geometry topology lemma axiom conjecture polynomial quadratic logarithm
    exponential factorial modulo mod prime vector tensor matrices determinant eigenvector manifold
    converge diverge convergence integrate differentiate differential infinite infinitely finite
    continuous linear nonlinear subgroup vertex vertices graph sine cosine sin cos sqrt tangent
    fourier laplace taylor markov bayes bayesian gaussian poisson binomial lagrange variance
    covariance deviation regression correlation causal hypothesis significance significant
    distribution estimator likelihood sampling cohort bias confounder outlier coefficient formula
    quantum relativity entropy enthalpy momentum velocity acceleration torque inertia friction
    oscillator amplitude wavelength impedance capacitor resistor transistor circuit voltage
    amplifier equilibrium molar mole titration reagent catalyst isotope orbital electron photon
    enzyme receptor genome allele mutation crispr pathway mechanism synthesis kinetic shear flux
    elasticity liquidity equity equities dilution ebitda hedge hedging yield volatility arbitrage
    monetary fiscal tariff revenue churn margin pricing forecasting roadmap competitor acquisition
    liability clause jurisdiction statute precedent compliance regulatory doctrine policy policies
    framework implication empirical literature argument counterargument scenario constraint
    assumption optimal minimise minimize maximise maximize quantify justify rigorous formally
"""
_KNOWN = frozenset(_WORDS.split())
_WORD = re.compile("[a-z]+")

_TERM = pattern(
    words=r"""
        (?:machine|deep|reinforcement) learning | garbage collect\w+ | expected value | sample size
        cash flow | a/b test | unit economics | supply chain | game theory | monte carlo
        power (?:bi|query) | google sheets | raspberry pi | home assistant | spring boot
        (?:in|with|using) (?:c|r|go|excel|unity|rails|spark) | limit of | sum of | roots? of
    """,
    anywhere="""
        協議 | 並發 | 併發 | 線程 | 進程 | 死鎖 | 指針 | 指標 | 佇列 | 隊列 | 堆疊 | 哈希 | 雜湊
        加密 | 分布式 | 分散式 | 集群 | 叢集 | 節點 | 負載 | 吞吐 | 效能 | 性能 | 鏡像 | 閉包 | 繼承
        泛型 | 事務 | 一致性 | 二叉 | 二元樹 | 鏈表 | 回調 | 渲染 | 依賴 | 數據 | 欄位 | 字段 | 巨集
        內核 | 防火牆 | 網段 | 日誌 | 腳本 | 伺服器 | 服務器 | 架構 | 部署 | 緩存 | 快取 | 系統
        神經網 | 機器學習 | 深度學習 | 梯度 | 擬合 | 卷積 | 微調 | 向量 | 注意力機制 | 函數
        定理 | 證明 | 極限 | 導數 | 微分 | 級數 | 數列 | 收斂 | 特徵值 | 行列式 | 多項式 | 不等式
        線性 | 拓撲 | 質數 | 素數 | 整數 | 求解 | 公式 | 幾何 | 橢圓 | 期望值 | 方差 | 變異數 | 分布
        迴歸 | 顯著 | 樣本 | 檢定 | 檢驗 | 假設 | 因果 | 係數 | 變換 | 最大值 | 最小值 | 通項
        量子 | 相對論 | 力學 | 動量 | 加速度 | 熵 | 電路 | 電阻 | 電磁 | 濃度 | 催化 | 基因 | 受體
        機制 | 機理 | 應力 | 實驗 | 模擬 | 仿真 | 理論 | 論證 | 論點 | 學派 | 實證 | 綜述
        現金流 | 折現 | 毛利 | 營收 | 資產 | 期權 | 選擇權 | 對沖 | 貨幣 | 財政 | 政策 | 關稅
        產業 | 行業 | 供應鏈 | 競品 | 競爭 | 商業模式 | 定價 | 條款 | 法律 | 合規 | 制度 | 戰略
        方案 | 風險 | 趨勢 | 預測 | 估算 | 測算 | 對比 | 異同 | 優劣 | 權衡 | 取捨 | 梳理 | 探討
        論述 | 剖析 | 拆解 | 逐步 | 逐條 | 角度 | 層面 | 維度 | 因素 | 影響 | 演變 | 底層
    """,
)

# Endings that mark a learned word, including those that no list has.
_LEARNED = re.compile(
    r"""(?: [a-z]{4}i[sz]ation | morphi(?:c|sm) | metric | [a-z]{3}(?:ivity|icity|ality|ility)
    | [oy]tic | astic | olog(?:ical|ic) | nomic | dynamic | genic | genesis | lysis | tropic
    | [a-z]{4}(?:onian|ylation|ator|izer|iser|ence|ency|ance|ism|ive|ial|ical|tion|sion) )\Z""",
    re.VERBOSE,
)
_INFLECTION = re.compile("(?:s|ed|ing|ly)$")
_LONG_WORD = 10


def has_jargon(text: str) -> bool:
    words = _WORD.findall(text)
    return any(word in _KNOWN or word.removesuffix("s") in _KNOWN for word in words) or bool(
        _TERM.search(text)
    )


def learned_words(text: str) -> int:
    """How many words look like jargon by their form alone. Ordinary speech has one now and then."""
    return sum(
        len(_INFLECTION.sub("", word)) >= _LONG_WORD
        or bool(_LEARNED.search(word.removesuffix("s")))
        for word in set(_WORD.findall(text))
        if len(word) > 6
    )
