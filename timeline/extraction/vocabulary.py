"""The words that extraction knows. Prose counts only where it is about one of these."""


def _any(words: str) -> str:
    """A pattern for any of the words. An underscore in one stands for a space."""
    return f"(?:{'|'.join(sorted((word.replace('_', ' ') for word in words.split()), key=len, reverse=True))})"


MEASURES = _any(
    """cpu gpu ram vram iowait traffic margin freshness pause count jobs memory mem heap rss swap disk storage space
    battery load load_average latency ttfb lcp ping rtt jitter lag offset drift skew p50 p75 p90 p95 p99 throughput
    bandwidth iops qps rps fps uptime availability humidity temperature temp usage utili[sz]ation rate ratio depth
    length backlog size age duration loss accuracy coverage bundle connections sessions users threads goroutines
    descriptors errors pods replicas mrr arr revenue balance
    (?:response|build|wait|load|boot|startup|query|test|compile|render|pause|start|processing)_time cold_start"""
)
# Without a unit, a number after any other measure could be anything: "disk 2", "GPU 0".
COUNTED = _any(
    """load load_average depth length backlog lag count connections sessions users threads goroutines descriptors errors
    jobs pods replicas iops qps rps fps ratio loss accuracy size"""
)
ASSETS = _any(
    """bitcoin btc ethereum eth ether solana sol litecoin dogecoin doge cardano xrp ripple monero polkadot chainlink
    gold silver copper platinum palladium brent(?:_crude)? crude(?:_oil)? oil wti natural_gas wheat"""
)
NO_TICKERS = frozenset(
    "USD EUR GBP JPY VAT TAX TOTAL FEE TIP OK ONLY NOW SAVE COST PRICE RRP MSRP AWS GCP ATM API".split()
)
SERVICES = _any(
    """api db database cache queue server service site website app backend frontend gateway proxy cdn dns vpn cluster
    node pod worker replica primary host broker scheduler staging production prod ci build pipeline lint linter main
    master redis postgres postgresql mysql mongo mongodb kafka rabbitmq nginx elasticsearch grafana prometheus jenkins
    github docker vault s3 health status endpoint dashboard network balancer container daemon registry search auth
    checkout payments storage job check suite typecheck e2e indexer"""
)
CLEAR_STATES = _any("online offline degraded unhealthy unreachable reachable operational unavailable")
OTHER_STATES = _any("up down healthy green red yellow amber passing failing broken running stopped crashed")
TOOLS = _any(
    r"""node nodejs node\.js npm pnpm yarn bun deno python python3 pip uv poetry go golang rust rustc cargo java javac
    openjdk kotlin scala gradle maven ruby rails bundler php composer perl swift dotnet gcc clang cmake make git docker
    kubernetes kubectl helm terraform ansible nginx redis postgres postgresql psql mysql sqlite mongodb kafka react vue
    angular svelte next\.js nextjs vite webpack typescript eslint prettier jest vitest tailwind express django flask
    fastapi celery numpy pandas scipy torch pytorch tensorflow pytest ruff mypy black openssl curl bash zsh elixir"""
)
QUALIFIERS = _any(
    """free used active open file average avg mean median total tail peak request response hit conversion packet clock
    consumer replication line branch code test unit read write query pending idle network net ingress egress payment
    mail web http tcp gc main js wait room ambient core success failure"""
)
# Words that may stand before a statement without changing it.
LEAD_INS = _any(
    """the our my a an its this current currently latest now right_now today at_the_moment just still also looks_like
    seems_like i_see checked heads_up info warn warning error debug ok okay wow whoa yikes oops so well fyi btw update
    status monitor probe ticker overall good_news bad_news yep yes yeah nice great cool hmm ugh finally and again utc
    as_of_now confirmed after_the_fix"""
)
# A clause that starts with one of these tells what was done, and what follows it is the result.
REPORTS = _any("fixed checked ran reran merged pushed finished tested measured rebuilt restarted deployed upgraded")

# What ties a name to its value, directly or as the end of a move.
HOLDS = _any(
    """'s ’s is are now currently still already just at sitting sits stands standing hovering holding steady trading
    trades going_for priced quoted? around about roughly only reads reading shows hit hits reached took takes closed has
    costs worth weighs back used running steht_bei liegt_bei está_en est_à"""
)
MOVED = _any(
    """dropped fell fallen rose risen jumped climbed spiked went gone grew grown dipped slipped recovered surged settled
    increased decreased improved shrank crept rallied slid up down back"""
)
BECOMES = _any("is are went just has_gone looks remains came now still back currently")
OUTCOMES = _any("completed? finished succeeded failed applied done went_out is_live shipped published")
# After a number, these turn it into a difference, a share of something else, or a bound.
SPOILERS = _any(
    """off more less higher lower faster slower smaller larger bigger better worse above below over under or to up down
    sure away worth [x×+]"""
)

QUESTION_OPENERS = _any(
    "is are was were do does did has have had can what why how which who where any_idea say tell_me check write"
)
# With one of these, nothing in the sentence is asserted.
CONDITIONS = _any(
    "if when whenever unless once until till whether provided assuming in_case as_soon_as the_moment_\\w+ as_long_as"
)
# A clause with one of these supposes, orders or foretells.
NOT_A_STATEMENT = _any(
    """assume suppose supposing imagine for_example e\\.g should would could might may must shall will won't going_to
    gonna want wants wish hope hopefully ideally plan plans planned planning goal goals target targets aim todo need
    needs expect expects expected forecast predict predicts predicted projected estimate estimated scheduled tomorrow
    next_(?:week|month|sprint|step|year) let's please make_sure ensure maybe perhaps probably alert_me notify remind
    pretend hypothetically (?:i|we|it|you|they|that)'(?:ll|d) by_(?:friday|monday|the_end) require requires required
    supports compatible"""
)
# A clause with one of these denies, recalls, or names a setting or a payment.
NOT_THE_PRESENT = _any(
    """not no never nothing nobody none cannot \\w+n't was were had used_to originally previously formerly initially
    yesterday last_(?:night|week|month|year|quarter|sprint|time|summer|winter|\\w+day)
    (?:day|week|month|year|sprint)s?_ago back_(?:in|then) in_(?:\\w+_)?(?:19|20)\\d\\d on_\\w+days before during peaked
    averaged old earlier limit limits threshold budget quota cap capped max maximum minimum timeout ttl slos? slas?
    default defaults reserved allocated requested recommended typical typically usually normally sometimes often always
    every each per_(?:key|user|month|seat) set keep configure configured fee fees paid pay spent bought buy sold sell
    refund invoice discount means wrong false"""
)
# In a heading or an aside, these say that a figure is not today's.
BOUNDS_AND_HISTORY = _any(
    """limits? thresholds? budgets? quotas? max maximum min minimum slos? slas? defaults? requirements baseline before
    previous previously yesterday last_\\w+ old peak examples?"""
)
