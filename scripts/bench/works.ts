// What the suite `everything` times, and why it leaves out the rest. A verb, hook or word in neither list fails it.

export type Options = {
  /** A command that sets the stage, off the clock, before each turn. */
  before?: string;
  /** One that tidies up after the last turn. */
  after?: string;
  /** A database that each turn uses up, and that is put back as it was. */
  spends?: string;
  /** It needs the record of an install. The other lines run without one, so that none looks at the scheduler. */
  needsInstall?: boolean;
  stdin?: string;
  /** Its exit code is a finding. A shell that ignores the code is timed with it. */
  mayFail?: boolean;
  /** Why the target for local verbs does not apply. */
  noTarget?: string;
};

/** A command line or a typed command, and what it must print. */
export type Work = [line: string, expect: RegExp, options?: Options];

const PACKAGE = "# Handoff — A goal\n\n## Next steps\n1. Go on.\n";
const SAVE = { before: "swap-guard handoff save", stdin: PACKAGE };
const CANCEL = { after: "swap-guard handoff cancel" };
const SAVES = { ...CANCEL, noTarget: "reads the transcript and runs git" };
const API_KEY = { stdin: "sk-ant-api03-made-up-for-the-benchmark" };
const LOOKS_AT_LOGS = { noTarget: "looks at every transcript" };
const EXAMINES = { mayFail: true, noTarget: "tries the hooks and the clients" };
const LISTS_ALL = { noTarget: "prints every entry" };

export const WORKS: Work[] = [
  ["overkit --help", /USAGE/],
  ["overkit overview", /night queue/, { needsInstall: true }],
  ["overkit list", /Fable/],
  ["overkit install --dry-run", /./, { noTarget: "compares every installed file" }],
  ["overkit doctor", /./, EXAMINES],
  ["overkit migrate --dry-run", /./],
  ["overkit config list", /threshold/],
  ["overkit config get autoswitch.threshold", /^\d+/],
  ["overkit config set autoswitch.threshold 85", /85/, { before: "overkit config unset autoswitch.threshold" }],
  ["overkit config unset autoswitch.threshold", /./, { before: "overkit config set autoswitch.threshold 85" }],
  ["statusline preview", /one-line.*two-lines.*full/s],
  ["statusline segment account", /👤/],
  ["overkit tick", /move-at-reset/],
  ["overkit tick move-at-reset auto-swap overnight", /overnight: done/],
  ["overkit tick keepalive login-warnings", /login-warnings: done/],
  ["overkit tick prune-notes", /done/, { noTarget: "looks at every note, once a day" }],
  ["overkit complete -- cswap sw", /^switch/],
  ["overkit complete -- cswap switch acc", /^acct/],
  ["overkit complete -- overkit config set auto", /^autoswitch/],

  ["cswap --help", /USAGE/],
  ["cswap list", /Fable/],
  ["cswap status", /live/],
  ["cswap switch", /^Switched/, { after: "cswap switch acct1" }],
  ["cswap menubar --cached", /acct2/],
  ["cswap add", /acct1/],
  ["cswap add-token --alias spare", /spare/, { ...API_KEY, before: "cswap remove spare --yes" }],
  ["cswap remove spare --yes", /spare/, { ...API_KEY, before: "cswap add-token --alias spare" }],
  ["cswap dir acct2", /homes/],
  ["cswap map", /bb:0|elsewhere/],
  ["cswap map acct2", /acct2/],
  ["cswap unmap", /./, { before: "cswap map acct2" }],
  ["cswap project list", /bb:0/],
  ["cswap project use bb:0 acct2", /acct2/],
  ["cswap project decide bb:0", /./],
  ["cswap bb-plugin", /bb-plugin/],
  ["cswap alias acct2 other", /other/, { before: "cswap alias 2 acct2", after: "cswap alias 2 acct2" }],
  ["cswap move acct2 3", /3/, { before: "cswap move acct2 2", after: "cswap move acct2 2" }],
  ["overkit plan", /week|figures/],
  ["cswap reserve acct2 0", /acct2/],
  ["cswap disable acct2", /acct2/, { before: "cswap enable acct2" }],
  ["cswap enable acct2", /acct2/, { before: "cswap disable acct2" }],
  ["cswap unblock acct2", /acct2/],
  ["cswap auto --once --dry-run", /./, { mayFail: true }],
  ["cswap config list", /threshold/],
  ["cswap config path", /config\.toml/],
  ["cswap history", /acct/],
  ["cswap unclaimed", /./],
  ["cswap machine", /This machine/],

  ["swap-guard swap", /Accounts/],
  ["swap-guard handoff save", /A goal|[Ss]aved/, { stdin: PACKAGE, ...SAVES }],
  ["swap-guard handoff restart", /./, CANCEL],
  ["swap-guard handoff status", /No handoff/],
  ["swap-guard handoff cancel", /^Cancelled/, SAVE],
  ["swap-guard handoff history", /loaded|cancelled/],
  ["swap-guard handoff restore", /^Restored/, CANCEL],
  ["swap-guard artifacts find", /claude\.ai/],
  ["swap-guard artifacts find page-1.html", /claude\.ai/],
  ["swap-guard artifacts index", /^Searched/, LOOKS_AT_LOGS],
  ["swap-guard artifacts link Code1 Code0", /republished/],
  ["swap-guard token list", /no tokens/],
  ["swap-guard sessions", /^\[/],
  ["swap-guard whoami", /session-0/],
  ["swap-guard preflight acct2", /verdict/],
  ["swap-guard keepalive", /./],
  ["swap-guard spend", /\$/, LOOKS_AT_LOGS],
  ["swap-guard spend --all", /\$/, LOOKS_AT_LOGS],
  ["swap-guard spend --limits", /%/, LOOKS_AT_LOGS],
  ["swap-guard spend --plans", /\$/, LOOKS_AT_LOGS],
  ["swap-guard --worker spend", /^$/, LOOKS_AT_LOGS],
  ["ctx-watch status", /No handoff/],

  ["codex-swap list --cached", /codex0/],
  ["codex-swap use codex0", /codex0/, { before: "codex-swap use primary" }],
  ["codex-swap which", /codex0/],
  ["codex-swap add spare", /spare/, { before: "codex-swap remove spare --yes" }],
  ["codex-swap remove spare --yes", /spare/, { before: "codex-swap add spare" }],
  ["codex-swap handoff", /A goal/, { ...SAVE, before: "swap-guard handoff save codex" }],

  ["ccherd setup --list", /./],
  ["ccherd doctor", /./, { mayFail: true }],
  ["ccherd accounts", /acct2/],
  ["ccherd usage", /acct2/],
  ["ccherd config", /five-hour-limit/],
  ["ccherd sessions", /session-0/],
  ["ccherd agents", /subagents/],
  ["ccherd agents --all", /agent-0/, LISTS_ALL],
  ["ccherd result agent-0 --json", /"done"/],
  ["ccherd log agent-0", /task/],
  ["ccherd kill agent-0", /not running/],
  ["ccherd forget agent-1", /^Forgot/, { spends: "herd" }],

  ["overnight add Why?", /^Queued/, { spends: "overnight" }],
  ["overnight list", /d0d0d0/],
  ["overnight list --all", /d0d0d0/, LISTS_ALL],
  ["overnight status", /[1-9]\d* queued/],
  ["overnight run --dry-run", /./],
  ["overnight results", /./],
  ["overnight results d0d0d0", /./],
  ["overnight followup d0d0d0 Why?", /^Queued/, { spends: "overnight" }],
  ["overnight retry fa11ed", /fa11ed/, { spends: "overnight" }],
  ["overnight remove fa11ed", /fa11ed/, { spends: "overnight" }],
  ["overnight review", /unread/],
  ["overnight log d0d0d0", /./],
  ["overnight discard fa11ed", /^Discarded/, { spends: "overnight" }],
  ["overnight trust --list", /./],
  ["overnight config", /window/],

  ["/swap", /Accounts/],
  ["/swap help", /Words come/],
  ["/swap switch acct2 force", /Switched/, { before: "cswap switch acct1", after: "cswap switch acct1" }],
  ["/swap best force", /Switched|Already/, { before: "cswap switch acct1", after: "cswap switch acct1" }],
  ["/swap back force", /Switched/, { before: "cswap switch acct2", after: "cswap switch acct1" }],
  ["/swap auto", /Instant swap/],
  ["/swap instant", /Instant swap/],
  ["/swap resume", /after a reset/],
  ["/swap retry", /server errors/],
  ["/swap loop", /Loop guard/],
  ["/swap handoff", /./],
  ["/swap codex", /./],
  ["/swap restart", /./, CANCEL],
  ["/swap artifacts", /claude\.ai/],
  ["/swap plan", /week|figures/],
  ["/swap spend", /\$/, LOOKS_AT_LOGS],
  ["/swap guard", /./],
  ["/swap doctor", /./, EXAMINES],
  ["/handoff", /^$/],
  ["/handoff plain", /[Ss]aved/, SAVES],
  ["/handoff status", /No handoff/],
  ["/handoff history", /loaded|cancelled/],
  ["/handoff cancel", /Cancelled/, SAVE],
  ["/handoff restore", /Restored/, CANCEL],
  ["/queue", /[1-9]\d* queued/],
  ["/queue Why?", /Queued/, { spends: "overnight" }],
  ["/followup d0d0d0 Why?", /Queued/, { spends: "overnight" }],
];

/** A name stands for the verbs below it too. */
export const UNTIMED: Record<string, string[]> = {
  "has a suite of its own": ["cswap watch", "fleet list"],
  "is another name for one that is timed": [
    ...[
      "cswap config get",
      "cswap config set",
      "cswap config unset",
      "overkit config path",
      "overkit fleet",
      "overkit remote",
    ],
  ],
  "runs a client": [
    ...["cswap run", "ccherd spawn", "ccherd send", "overnight resume"],
    ...[
      "codex-swap run",
      "codex-swap continue",
      "swap-guard codex-review",
      "swap-guard launch",
      "swap-guard token run",
    ],
  ],
  "waits for a sign-in, or needs what one leaves in the keychain": [
    ...["swap-guard login", "swap-guard token add", "swap-guard token remove"],
    ...["codex-swap login", "/swap add", "/swap relogin"],
  ],
  "waits for another machine": [
    ...["fleet add", "fleet remove", "fleet swap", "fleet login", "fleet remote", "fleet terminal"],
    ...["overkit update", "cswap upgrade", "/swap fleet", "/swap remote"],
  ],
  "needs a real install": ["overkit skill-path"],
  "runs the system's scheduler, notifier or browser, or git": [
    ...["overnight install", "overnight uninstall", "swap-guard notify", "overnight open", "overnight untrust"],
    ...["overnight diff", "overnight merge", "overnight pr"],
  ],
  "moves or deletes every login, once": ["overkit uninstall", "cswap export", "cswap import", "cswap purge"],
};
