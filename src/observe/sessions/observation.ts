import * as v from 'valibot';

// Existing ledgers and spools hold these observations, so a field may be added but never changed or removed.

const shortText = v.pipe(v.string(), v.maxLength(256));
/** Session and agent ids become parts of entry ids and file names. */
export const safeId = v.pipe(v.string(), v.regex(/^[\w-][\w.-]{0,127}$/));
const path = v.pipe(v.string(), v.maxLength(8192));
const sha256 = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/));
const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const time = v.pipe(
  v.string(),
  v.regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/),
  v.check((text) => !Number.isNaN(Date.parse(text))),
);

/** Facts about a text, for a ledger or bundle that does not hold the text itself. */
const textInfo = v.object({
  sha256,
  bytes: v.optional(count),
  /** The tokens of the text itself, and those of the text that a file with this content is delivered as. */
  tokens: v.optional(count),
  sourceTokens: v.optional(count),
  /** The same two figures for the older tokenizer. */
  tokensV3: v.optional(count),
  sourceTokensV3: v.optional(count),
  /** The hash of a copy in which the values that can be credentials are hidden. */
  redacted: v.optional(sha256),
  /** For a manifest's source: the hashes of all the texts that it can be delivered as. */
  renderings: v.optional(v.array(sha256)),
  /** For a change note: the hash of the file on disk that had the note's lines. */
  source: v.optional(sha256),
});

const commonFields = {
  session: safeId,
  agent: v.optional(safeId),
  at: time,
  textInfo: v.optional(v.array(textInfo)),
  /** Set when paths have `~` for the home folder. The text with this hash is the folder's path. */
  homeSha256: v.optional(sha256),
};

/** `offset` is the line's first byte. Order records by it, not by time. `extractor` is the version that read the line. */
const lineFields = { ...commonFields, offset: count, extractor: count };
const recordFields = { ...lineFields, uuid: shortText };

/** A file that was sent to the model. `sha256` is the hash of the delivered text, trimmed, with LF line ends. */
const sentFile = v.object({
  path,
  scope: shortText,
  sha256,
  /** The estimate for each tokenizer, if the text was sent with CRLF line ends. */
  crlfTokens: v.optional(v.object({ v47: count, v3: count })),
  parent: v.optional(path),
  globs: v.optional(v.array(path)),
});

/** A text other than an instruction file that was sent to the model. `sha256` is the hash of the text, trimmed. */
const sentText = v.object({
  /** A `SourceKind`. A later version of briefed may record others. */
  kind: shortText,
  name: v.optional(shortText),
  /** These three are present only if the transcript states them, or a file on disk gave exactly this text. */
  path: v.optional(path),
  scope: v.optional(shortText),
  plugin: v.optional(shortText),
  sha256,
  bytes: count,
  /** The estimates for the current tokenizer and for the older one. */
  tokens: count,
  tokensV3: v.optional(count),
  /** It has the name of one of Claude Code's own skills or agents, and nothing shows that the set-up replaced that. */
  builtIn: v.optional(v.literal(true)),
  /** A mod changed the text before it was sent. */
  rewritten: v.optional(v.literal(true)),
  /** For a hook: the hash of its command, and the files that the command prints. */
  commandSha256: v.optional(sha256),
  reads: v.optional(v.array(path)),
  /** For a skill that was not invoked at this point: a compaction restored it, or an agent's `skills` named it. */
  reason: v.optional(v.picklist(['restored', 'preloaded'])),
});

/** A hook event, without its prompt, tool input or output. */
const event = v.object({
  ...commonFields,
  kind: v.literal('event'),
  /** Such as `InstructionsLoaded`. */
  name: shortText,
  /** The hook entry that received it: `user`, `project`, `managed` or `http`. Each entry receives every event once. */
  via: shortText,
  promptId: v.optional(shortText),
  agentType: v.optional(shortText),
  client: v.optional(shortText),
  path: v.optional(path),
  scope: v.optional(shortText),
  /** `load_reason`, SessionStart's `source`, a compaction's `trigger` or SessionEnd's `reason`. */
  reason: v.optional(shortText),
  parent: v.optional(path),
  trigger: v.optional(path),
  globs: v.optional(v.array(path)),
  /** The hash of the file on disk just after the event, with LF line ends. The model may have got a different text. */
  sourceSha256: v.optional(sha256),
});

/** Files that keep gave to Claude Code for the model. Only the transcript shows that they arrived. */
const delivery = v.object({
  ...commonFields,
  kind: v.literal('delivery'),
  via: shortText,
  promptId: v.optional(shortText),
  /** `compaction`, `change` or `subagent`. */
  occasion: shortText,
  trigger: v.optional(path),
  files: v.array(v.object({ ...sentFile.entries, sourceSha256: sha256 })),
});

const manifestScope = v.picklist(['project', 'user', 'managed']);
/** The texts of a manifest and of its signature file. */
const signedFields = { scope: manifestScope, sha256, signature: v.optional(sha256) };

/** A manifest, with the approved sources that were available. It belongs to no session, so its `session` is `-`. */
const manifest = v.object({
  ...commonFields,
  ...signedFields,
  kind: v.literal('manifest'),
  project: v.optional(path),
  sources: v.array(sha256),
  /** The checkout in which it was found. */
  root: v.optional(path),
  /** That checkout, with `~` for the home folder, when a session that started above it loaded its files. */
  checkout: v.optional(path),
  /** When `briefed approve` wrote or signed it. `at` is only when it was seen. */
  writtenAt: v.optional(time),
  /** A manifest without a valid signature is logged again after each session. This is the end of that session. */
  afterSession: v.optional(time),
});

/** The manifests and policy that applied to a session from this time on. */
const governed = v.object({
  ...commonFields,
  kind: v.literal('governed'),
  promptId: v.optional(shortText),
  manifests: v.array(v.object(signedFields)),
  managedDir: path,
  /** True on a branch other than the project's default one. */
  isBranch: v.optional(v.literal(true)),
  /** The project's own `policy`. */
  policy: v.optional(v.record(shortText, shortText)),
  /** The skills, agents, commands, output styles and settings that the gate found. */
  definitions: v.optional(v.array(v.object({ path, scope: shortText, sourceSha256: sha256 }))),
});

/** The definitions that a session's folder had on disk, and which of them fit the skills that the session invoked. */
const inventory = v.object({
  ...commonFields,
  kind: v.literal('inventory'),
  definitions: v.array(
    v.object({
      path,
      scope: shortText,
      kind: shortText,
      sourceSha256: sha256,
      since: v.optional(time),
      names: v.optional(v.array(shortText)),
      plugin: v.optional(shortText),
      /** Set on what belongs to a `settings.local.json` that git does not track. */
      untracked: v.optional(v.literal(true)),
    }),
  ),
  unchangedSince: v.optional(time),
  /** The project's own `policy`. Only an inventory that no hook took has it. */
  policy: v.optional(v.record(shortText, shortText)),
  invocations: v.array(v.object({ sha256, matches: v.array(sha256), differs: v.array(sha256) })),
});

/** A file or other text that the gate objected to. Only `replaced` and `withheld` have the fields from `kind` on. */
const gatedText = v.object({
  /** Empty when no file is known to supply the text. */
  path,
  verdict: shortText,
  trigger: v.optional(path),
  sourceSha256: v.optional(sha256),
  /** A `SourceKind`, or `file` for any instruction file, or `change-note`. */
  kind: v.optional(shortText),
  name: v.optional(shortText),
  scope: v.optional(shortText),
  /** The hashes of the text that Claude Code was about to send, and of the text that took its place. */
  offeredSha256: v.optional(sha256),
  sentSha256: v.optional(sha256),
  /** The hash of the whole reminder, if the text that was sent is only a value inside it. */
  reminderSha256: v.optional(sha256),
  sentSize: v.optional(v.object({ bytes: count, tokens: count, tokensV3: count })),
});

/** What the gate did about unapproved texts. `stopped` means that the model had already got them. */
const gate = v.object({
  ...commonFields,
  kind: v.literal('gate'),
  via: shortText,
  promptId: v.optional(shortText),
  action: v.picklist(['refused', 'stopped', 'warned', 'overridden', 'replaced', 'withheld']),
  /** `prompt`, `tool`, `compaction`, `keep` or `transcript`, or one of the mod's `RewriteOccasion`s. */
  occasion: shortText,
  files: v.array(gatedText),
  /** The reason that was given for an override, or the failure that closed the gate. */
  note: v.optional(path),
});

/** The control that ran during one prompt. A session's are merged when it is derived. */
const control = v.object({
  ...commonFields,
  kind: v.literal('control'),
  via: shortText,
  promptId: v.optional(shortText),
  /** `mod`, `hooks`, or `standby` for command hooks that did the work because the mod was absent. */
  route: shortText,
  /** The gate's mode as installed, and as it acted. Both are `off` for a mod that runs only keep. */
  installed: shortText,
  acted: shortText,
  /** The effective policy. Absent if it could not be read. */
  policy: v.optional(v.record(shortText, shortText)),
  /** briefed's version. */
  version: shortText,
  /** When this process of Claude Code loaded the mod. It tells the processes of a resumed session apart. */
  modStartedAt: v.optional(time),
});

/** Files that did not reach the model because of keep: a second copy that it suppressed, or what its budget left out. */
const omission = v.object({
  ...commonFields,
  kind: v.literal('omission'),
  via: shortText,
  promptId: v.optional(shortText),
  cause: v.picklist(['duplicate', 'budget']),
  /** As for a delivery, or `on-demand` or `restore` for a second copy. */
  occasion: shortText,
  omitted: v.array(v.object({ path, tokens: count, sha256: v.optional(sha256) })),
  /** The budget that applied, in tokens. */
  budget: v.optional(count),
});

/** Where a session started. `root` is the top of its worktree, or `cwd` outside a repository. */
const place = v.object({
  ...commonFields,
  kind: v.literal('place'),
  project: path,
  /** Other spellings of the project's name on that machine. */
  aliases: v.optional(v.array(path)),
  root: path,
  cwd: path,
  home: path,
  /** The real paths of the home folder and of `~/.claude`, where a link makes them differ. */
  realHome: v.optional(path),
  realClaudeDir: v.optional(path),
  /** Present when the checkout was gone before briefed saw it: what the transcript says about its repository. */
  removed: v.optional(
    v.object({ commits: v.array(shortText), branch: v.optional(shortText), worktree: v.optional(v.literal(true)) }),
  ),
});

/** A tool call that reads or changes files, or commits. `changes` may have wildcards, and is incomplete if `unclear`. */
const toolCall = v.object({
  id: shortText,
  tool: shortText,
  reads: v.optional(v.array(path)),
  /** Files that a shell command shows to the model in a way that does not make Claude Code load their rules. */
  shows: v.optional(v.array(path)),
  changes: v.optional(v.array(path)),
  unclear: v.optional(v.literal(true)),
});

const transcriptRecords = [
  /** A record that may start a prompt. For `/compact` that is the `summary`, which follows the compaction. */
  v.object({
    ...recordFields,
    kind: v.literal('prompt'),
    promptId: shortText,
    client: v.optional(shortText),
    agentType: v.optional(shortText),
    summary: v.optional(v.literal(true)),
  }),
  /** An answer of the model. Each block of one message is a record. `from` names the session that a fork copied it from. */
  v.object({
    ...recordFields,
    kind: v.literal('request'),
    message: shortText,
    model: shortText,
    usage: v.object({ input: count, cacheWrite: count, cacheRead: count, output: count }),
    /** The part of `cacheWrite` that was cached for an hour, which costs more. */
    cacheWrite1h: v.optional(count),
    calls: v.optional(v.array(toolCall)),
    from: v.optional(shortText),
    /** Without a launch record: whether the transcript's copy of the request has no launch file, or has some. */
    launch: v.optional(v.picklist(['empty', 'unrecorded'])),
  }),
  /** The result of a call that failed or made commits. `files` are those that keep sent as the reason for a refusal. */
  v.object({
    ...recordFields,
    kind: v.literal('result'),
    failed: v.optional(v.array(shortText)),
    /** Those of `failed` that are commands which ran and then exited with an error. They may have changed files. */
    ran: v.optional(v.array(shortText)),
    commits: v.optional(v.array(shortText)),
    files: v.optional(v.array(sentFile)),
  }),
  /** A delivery by keep, as the transcript shows it. `named` are the files that the model was told to read instead. */
  v.object({ ...recordFields, kind: v.literal('parcel'), files: v.array(sentFile), named: v.optional(v.array(path)) }),
  /** Skills that were invoked or restored. Their text can hold a prompt or a command's output, so only its length is kept. */
  v.object({
    ...recordFields,
    kind: v.literal('skills'),
    skills: v.array(v.object({ path, length: count })),
    restored: v.optional(v.literal(true)),
  }),
  /**
   * The texts of a record that are not instruction files. The same record can also give an observation of another kind.
   * With `systemPrompt`, they are the set-up's part of the system prompt, and replace the earlier ones.
   */
  v.object({
    ...recordFields,
    kind: v.literal('context'),
    entries: v.array(sentText),
    systemPrompt: v.optional(v.literal(true)),
    /** The skills that the record calls. One that runs in a subagent may not be named in that subagent's transcript. */
    calledSkills: v.optional(v.array(shortText)),
  }),
  /** Launch files. With `changed`, only those that differ at a resume. */
  v.object({
    ...recordFields,
    kind: v.literal('launch'),
    files: v.array(sentFile),
    changed: v.optional(v.literal(true)),
    removed: v.optional(v.array(path)),
  }),
  /** On-demand files. With `raw`, Claude Code sent the file as it was on disk, like the result of a Read. */
  v.object({
    ...recordFields,
    kind: v.literal('lazy'),
    files: v.array(sentFile),
    restored: v.optional(v.literal(true)),
    raw: v.optional(v.literal(true)),
  }),
  /** A file that a prompt named with `@`. With `restored`, a file other than instructions that a compaction restored. */
  v.object({
    ...recordFields,
    kind: v.literal('mention'),
    path,
    restored: v.optional(v.literal(true)),
    /** Whether a restored file came with its text, and not only its name. Release 0.1.0 did not record this. */
    hasText: v.optional(v.boolean()),
  }),
  /** Claude Code sent the changed lines of an instruction file. `sha256` is the hash of those lines. */
  v.object({ ...recordFields, kind: v.literal('change-note'), path, sha256 }),
  /** `preserved` has the ids of the records from before the compaction that stay in the context. */
  v.object({ ...recordFields, kind: v.literal('compaction'), trigger: shortText, preserved: v.array(shortText) }),
  /** The time at which the transcript was begun. Records that are older were copied into it by a fork. */
  v.object({ ...lineFields, kind: v.literal('opened') }),
  /** This subagent starts with the whole context of the main agent. */
  v.object({ ...lineFields, kind: v.literal('forked') }),
  v.object({ ...lineFields, kind: v.literal('unreadable'), cause: shortText }),
  /** The line at `offset` was reported as unreadable, but was only incomplete and has since been read. */
  v.object({ ...lineFields, kind: v.literal('mended') }),
] as const;

/** A line of a spool that is incomplete or invalid. Its session is `-` unless what remains of the line names one. */
const lost = v.object({ ...commonFields, kind: v.literal('lost'), cause: shortText });

/** One of several project names under which a machine has recorded the same repository. Its session is `-`. */
const projectName = v.object({ ...commonFields, kind: v.literal('project-name'), repository: sha256, project: path });

export const MAX_STATEMENT_LENGTH = 1 << 20;

/** A signed acceptance of findings. Its session is `-`. It holds its texts itself, so that no erasure removes them. */
const waiver = v.object({
  ...commonFields,
  kind: v.literal('waiver'),
  statement: v.pipe(v.string(), v.maxLength(MAX_STATEMENT_LENGTH)),
  signatureText: v.pipe(v.string(), v.maxLength(1 << 15)),
  /** The hash of `signatureText`. */
  signature: sha256,
});

/** Everything that comes from hook events, transcripts and signers. A ledger accepts these from any machine. */
export const OBSERVATION_SCHEMA = v.variant('kind', [
  event,
  delivery,
  manifest,
  governed,
  inventory,
  gate,
  control,
  omission,
  place,
  projectName,
  waiver,
  ...transcriptRecords,
  lost,
]);

/** What an audit found in records just before they were pruned. `waivers` are the hashes of the waivers that it used. */
export const LAST_AUDIT_SCHEMA = v.object({
  violations: count,
  gaps: count,
  waived: count,
  waivers: v.array(sha256),
  /** The projects below the session's folder whose files it loaded. */
  projectsBelow: v.optional(v.array(path)),
});

export type LastAudit = v.InferOutput<typeof LAST_AUDIT_SCHEMA>;

/** The ledger dropped the content of these entries of `session`, each range from its first index to its last. */
export interface Pruning {
  kind: 'pruned';
  session: string;
  agent?: undefined;
  textInfo?: undefined;
  homeSha256?: undefined;
  at: string;
  before: string;
  ranges: [number, number][];
  project: string;
  started: string;
  ended: string;
  /** Absent if the records could not be audited, and in the entries of release 0.1.0. */
  audited?: LastAudit;
}

/** The ledger deleted these texts, which earlier entries may still name. An erasure belongs to no session. */
export interface Erasure extends Pick<Pruning, 'session' | 'agent' | 'textInfo' | 'homeSha256' | 'at'> {
  kind: 'erased';
  texts: string[];
}

/** The ledger is audited by these signers and this policy from now on. The record belongs to no session. */
export interface TrustRecord extends Pick<Pruning, 'session' | 'agent' | 'textInfo' | 'homeSha256' | 'at'> {
  kind: 'trust';
  /** The texts of `allowed_signers` and `revoked_keys`. */
  signers: string;
  revoked: string;
  /** The time of retirement, by manifest hash. */
  retired: Record<string, string>;
  policy: Record<string, unknown>;
  outOfScope?: string[];
}

export type Observation = v.InferOutput<typeof OBSERVATION_SCHEMA> | Pruning | Erasure | TrustRecord;
export type ObservationOf<Kind extends Observation['kind']> = Extract<Observation, { kind: Kind }>;
export type TranscriptObservation = Extract<Observation, { offset: number }>;
export type SentFile = v.InferOutput<typeof sentFile>;
export type SentText = v.InferOutput<typeof sentText>;
export type GatedText = v.InferOutput<typeof gatedText>;
export type TextInfo = v.InferOutput<typeof textInfo>;
export type RecordedToolCall = v.InferOutput<typeof toolCall>;

/** An observation on its way to a ledger. */
export interface ObservationItem {
  /** Starts with the session's id and a colon. Ingesting an id again changes nothing. */
  id: string;
  observation: Observation;
  /** The texts that it names, by their hashes. A text that an earlier item of the batch holds may be left out. */
  texts?: Record<string, string>;
}
