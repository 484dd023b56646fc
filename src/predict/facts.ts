import type { AgentRejectionCause } from '../loader/agents/rejection.js';
import type { SkillForm } from '../loader/skills/skill.js';
import type { HiddenKind } from '../loader/text/hidden.js';
import type { SkipCause } from '../loader/types.js';
import type { ReferenceFacts } from './references/reference.js';

export type FrontmatterFault =
  'invalid-yaml' | 'text-before-frontmatter' | 'unclosed-frontmatter' | 'no-opening' | 'early-end';

/**
 * The type of the facts of each finding code. `Finding` does not compile until every code is listed here.
 *
 * Paths are absolute, and patterns are as written. A fact never holds text that could be a secret, such as a sentence,
 * a URL, a command's arguments or a variable's value. Invisible characters are written out, as in `<U+202E>`.
 */
export interface FindingFacts {
  /** `target` is the file that the import names. It is absent for a URL. `intended` is the file probably meant. */
  'import-missing': { target?: string; intended?: string };
  'import-ignored': {
    target: string;
    cause: 'spelling' | 'markup' | 'extension' | 'not-a-file' | 'foreign-syntax' | 'unclosed-block';
  };
  'import-too-deep': { target: string };
  'import-external': { target: string };
  'import-in-scoped-rule': { target: string };
  'import-defeats-scope': { target: string };
  'import-fragment': { target: string };
  /** The frontmatter key and the name of the folder that were meant to keep the rule out of the launch. */
  'rule-always-loads': { key?: string; folder?: string };
  /** `key` is the frontmatter key that was used in place of `paths`. */
  'rule-unscoped': {
    cause: 'not-a-rule' | 'not-frontmatter' | 'early-end' | 'wrong-key' | 'invalid-yaml' | 'not-patterns' | 'in-body';
    key?: string;
  };
  'glob-never-matches': { patterns: string[]; intended?: string[] };
  /** `example` is a file that the pattern unexpectedly matches or, for `partial-globstar`, misses. */
  'glob-surprise': {
    pattern: string;
    cause: 'negated-class' | 'brackets' | 'ineffective-negation' | 'any-depth' | 'partial-globstar' | 'recursive-star';
    example?: string;
  };
  'glob-matches-nothing': { patterns: string[] };
  /** `example` is a removed file that a pattern matched, and `now` is that file's new path. */
  'glob-emptied': { patterns: string[]; wholeRule: boolean; example?: string; now?: string };
  'reference-stale': ReferenceFacts;
  'reference-broken': ReferenceFacts;
  'link-missing': { name: string; target: string };
  'settings-ignored':
    | { cause: 'invalid-json' | 'invalid-value' | 'wrong-name' | 'wrong-place' }
    | {
        cause: 'wrong-file' | 'invalid-path' | 'nested' | 'not-nested' | 'misspelt' | 'variable' | 'repeated';
        key: string;
      };
  /** `event` is absent when all the hooks of the file are lost. */
  'hook-never-runs': {
    cause:
      | 'event'
      | 'malformed'
      | 'matcher'
      | 'if'
      | 'type'
      | 'variable'
      | 'script-missing'
      | 'script-not-executable'
      | 'script-crlf';
    event?: string;
    script?: string;
  };
  'mcp-server-ignored': { cause: 'invalid-json' | 'wrong-key' } | { cause: 'invalid-entry'; server: string };
  'exclude-never-matches': { pattern: string; intended?: string };
  'loader-overridden': {
    key: string;
    effect: 'all-off' | 'agents-md-off' | 'memory-off' | 'memory-on' | 'memory-moved' | 'added-folders' | 'excludes';
  };
  'hidden-text': { kind: HiddenKind; characters: number } | { kind: 'reminder-tag' };
  /** `kind` names the type of credential, such as `GitHub token`. */
  secret: { kind: string };
  'conflict-markers': { endLine: number };
  'file-cut': { cause: 'length'; limit: number } | { cause: 'frontmatter' };
  /** `limit` is in lines. `tokenLimit` is present when the file is reported for its cost. */
  'file-too-long': { lines: number; limit: number; tokenLimit?: number };
  'launch-too-large': { tokens: number; limit: number };
  /** `target` is the file that an import or a link names, when that is the file which does not load. */
  'file-ignored': { cause: SkipCause | 'utf-16' | 'link-as-text'; target?: string };
  'agents-md-hidden': { hiddenBy: string };
  'over-budget': { budget: 'launch' | 'firstRead' | 'growth'; tokens: number; limit: number };
  'skill-cut': { part: 'body' | 'description'; limit: number };
  /** `names` are the skills that are listed without a description. `characters` is what the whole list would need. */
  'listing-full': { names: string[]; characters: number; limit: number };
  'skill-import': { targets: string[] };
  'agent-ignored': { cause: AgentRejectionCause | FrontmatterFault } | { cause: 'same-name'; hiddenBy: string };
  'skill-ignored': { kind: SkillForm; cause: 'too-large' | 'invalid-name' | 'invalid-meta' };
  /** `keys` are those that are lost. */
  'frontmatter-ignored': { cause: FrontmatterFault; keys: string[] };
  /** `intended` is the key or the value that was probably meant. */
  'key-invalid': {
    key: string;
    cause: 'misspelt' | 'wrong-type' | 'unknown-value' | 'unknown-tool';
    intended?: string;
  };
  'key-ignored': {
    key: string;
    cause: 'comment' | 'in-plugin' | 'wrong-kind' | 'no-fork' | 'unknown-tool' | 'skill-waits';
  };
  'name-unresolved': {
    key: 'skills' | 'agent' | 'outputStyle';
    name: string;
    cause: 'unknown' | 'user-only';
    intended?: string;
  };
  'name-conflict': { name: string; hiddenBy: string };
  /** `target` is the file or folder that is missing or misplaced. */
  'plugin-invalid': { cause: 'manifest' | 'marketplace' | 'source' | 'missing-path' | 'wrong-place'; target?: string };
  'plugin-file-ignored': { cause: 'instructions' | 'not-read' | 'no-description' };
  'reinjection-cut': { event: string; files: string[]; characters: number; limit: number };
  'hook-output-dropped': { event: string; form: 'text' | 'json' };
  'hook-tool-unknown': { event: string; tools: string[] };
  'hook-misses-powershell': { event: string };
  'settings-not-read': { cause: 'wrong-place' | 'other-folder' };
  'dependency-instructions': { folder: string; gitIgnored: boolean };
  /** `passages` is how many passages the files share. It is absent when the whole text is the same. */
  'duplicate-text': { otherPath: string; passages?: number };
  contradiction: { otherPath: string; otherLine: number };
  'memory-cut': { limit: number; unit: 'characters' | 'lines' };
  'memory-stale': { target: string };
  /** `heading` is absent when the finding is about the whole file. */
  'could-be-scoped': { heading?: string; patterns: string[]; matches: number };
  'could-be-skill': { heading?: string };
  /** `name` is a branch, a path as written, or a command's program. `unclear` counts the items not understood. */
  'needs-hook': { unenforced: { kind: 'command' | 'push' | 'edit' | 'read'; name: string }[]; unclear: number };
}
