import { runGit } from '../../base/git/run.js';
import { mayLookAt } from '../../base/network-share.js';
import { ShellLimitError } from '../../base/shell/errors.js';
import type { GitCall } from '../../base/shell/git.js';

const TIMEOUT_MS = 5000;
/** Claude Code runs the call if the hook times out, so the work for one line is bounded. */
const LIMITS = { runs: 300, queries: 100_000 };

/** Runs read-only git commands and caches their output. None of them starts a program that the repository configures. */
export class GitQueries {
  private readonly cache = new Map<string, string | undefined>();
  private queryCount = 0;

  constructor(
    private readonly home: string,
    /** True when the line sets variables that point git at another repository or configuration. */
    private readonly redirected: boolean,
  ) {}

  /**
   * Returns undefined when git reports an error, or the call's repository is unknown.
   * @throws when git is missing or too slow, because no output would be mistaken for "no such alias or setting".
   */
  query({ cwd, overridesRepository }: GitCall, ...args: string[]): string | undefined {
    if (++this.queryCount > LIMITS.queries || this.cache.size > LIMITS.runs)
      throw new ShellLimitError('runs too many git commands');
    if (cwd === undefined || overridesRepository || this.redirected) return undefined;
    const key = [cwd, ...args].join('\0');
    if (!this.cache.has(key)) this.cache.set(key, this.run(cwd, args));
    return this.cache.get(key);
  }

  /** Every value of a setting, with those of the call's `-c` last. */
  setting(call: GitCall, name: string): string[] {
    const stored = this.query(call, 'config', '--list', '-z')?.split('\0') ?? [];
    const given = call.settings.map(({ text }) => text.replace('=', '\n'));
    return [...stored, ...given].flatMap((record) => {
      const [key = '', ...value] = record.split('\n');
      if (canonicalSettingName(key) !== canonicalSettingName(name)) return [];
      return value.length > 0 ? value.join('\n') : 'true';
    });
  }

  refs(call: GitCall): string[] | undefined {
    const output = this.query(call, 'for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/tags', 'refs/remotes');
    return output?.split('\n');
  }

  /** Whether two calls work in the same checkout. Undefined when that is unknown. */
  isSameCheckout(one: GitCall, other: GitCall): boolean | undefined {
    if ([one, other].some(({ cwd, overridesRepository }) => cwd === undefined || overridesRepository)) return undefined;
    const folderOf = (call: GitCall): string | undefined => this.query(call, 'rev-parse', '--absolute-git-dir');
    return one.cwd === other.cwd || folderOf(one) === folderOf(other);
  }

  private run(cwd: string, args: string[]): string | undefined {
    if (cwd.includes('\0') || !mayLookAt(cwd)) return undefined;
    const sessionEnv = { ...process.env, HOME: this.home };
    const { ok, output } = runGit(cwd, args, { timeoutMs: TIMEOUT_MS, sessionEnv });
    return ok ? output.toString().trimEnd() : undefined;
  }
}

/** In `section.subsection.key`, only the subsection is case-sensitive. */
function canonicalSettingName(name: string): string {
  return name.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase());
}
