import ignore, { type Ignore } from 'ignore';
import { compile } from './match.js';
import { NameTests } from './name-tests.js';
import { type Step, type SteppedPattern, stepsOf } from './steps.js';

// Trying each list of patterns on each file of a large tree takes minutes. Here the patterns advance one folder at a
// time, as an automaton whose states are built when first reached, so a file costs a look-up or two. A property test
// holds the answers to those of `matches`.

/** One pattern, part of the way down. */
interface Thread<T> {
  id: number;
  owner: T;
  pattern: SteppedPattern;
  step: Step;
  next?: Thread<T>;
}

/** A list with a pattern that has no steps. The client's matcher tries it on each path below its base. */
interface Irregular<T> {
  owner: T;
  matcher: Ignore;
  /** Text that every matching path holds, for each pattern. */
  needles: string[];
  prefix: string;
}

class State<T> {
  private tests: NameTests | undefined;
  private readonly folders = new Map<string, State<T>>();
  private readonly files = new Map<string, readonly T[]>();

  /** `matched` own a pattern that matched a folder above, which nothing can undo. */
  constructor(
    readonly threads: Thread<T>[],
    readonly matched: readonly T[],
  ) {}

  enter(name: string): State<T> {
    const signature = this.signature(name);
    let state = this.folders.get(signature);
    if (!state) {
      const hits = this.hits(signature);
      const done = new Set(this.verdicts(hits, true));
      const threads = new Set<Thread<T>>();
      for (const thread of this.threads) {
        if (done.has(thread.owner)) continue;
        if (thread.step.floats) threads.add(thread);
        if (thread.next && hits.has(thread)) threads.add(thread.next);
      }
      const same = done.size === 0 && threads.size === this.threads.length && this.threads.every((t) => threads.has(t));
      state = same
        ? this
        : new State(
            [...threads].sort((a, b) => a.id - b.id),
            [...this.matched, ...done],
          );
      this.folders.set(signature, state);
    }
    return state;
  }

  file(name: string): readonly T[] {
    if (this.threads.length === 0) return this.matched;
    const signature = this.signature(name);
    let owners = this.files.get(signature);
    if (!owners) {
      owners = [...this.matched, ...this.verdicts(this.hits(signature), false)];
      this.files.set(signature, owners);
    }
    return owners;
  }

  private signature(name: string): string {
    this.tests ??= new NameTests(this.threads.map(({ step }) => step));
    return this.tests.signature(name);
  }

  private hits(signature: string): Set<Thread<T>> {
    const keys = new Set(signature.split('/'));
    return new Set(this.threads.filter(({ step }) => keys.has(step.key)));
  }

  /** The owners whose last pattern to end here is no negation. */
  private verdicts(hits: Set<Thread<T>>, isFolder: boolean): T[] {
    const verdicts = new Map<T, boolean>();
    for (const { owner, pattern, next } of hits) {
      if (!next && (isFolder || !pattern.foldersOnly)) verdicts.set(owner, !pattern.negated);
    }
    return [...verdicts.keys()].filter((owner) => verdicts.get(owner));
  }
}

function needleOf(pattern: string): string {
  const literal = pattern.replace(/[[\\].*/s, '').match(/[\w.-]+/g) ?? [];
  return literal.reduce((longest, part) => (part.length > longest.length ? part : longest), '').toLowerCase();
}

let threadCount = 0;

function threadOf<T>(owner: T, pattern: SteppedPattern): Thread<T> {
  const id = threadCount++;
  const link = (next: Thread<T> | undefined, step: Step): Thread<T> => ({ id, owner, pattern, step, next });
  return pattern.steps.reduceRight(link, undefined) as Thread<T>;
}

/** Lists of `.gitignore` patterns, each with an owner, as seen from one folder of a walk. */
export class TreeMatcher<T> {
  private readonly unions = new Map<readonly T[], Map<readonly T[], readonly T[]>>();

  /** Lists that can match at any depth have an automaton of their own. In a shared one the states would multiply. */
  constructor(
    private readonly floating: State<T> = new State([], []),
    private readonly anchored: State<T> = new State([], []),
    private readonly irregular: Irregular<T>[] = [],
  ) {}

  /** Adds lists whose patterns are relative to this folder. */
  with(lists: readonly (readonly [T, readonly string[]])[]): TreeMatcher<T> {
    const floating: Thread<T>[] = [];
    const anchored: Thread<T>[] = [];
    const irregular = [...this.irregular];
    for (const [owner, patterns] of lists) {
      const stepped = patterns.map(stepsOf);
      if (stepped.every((pattern) => pattern !== undefined)) {
        const floats = stepped.some(({ steps, negated }) => negated || steps[0]?.floats);
        for (const pattern of stepped) (floats ? floating : anchored).push(threadOf(owner, pattern));
      } else irregular.push({ owner, matcher: compile(patterns), needles: patterns.map(needleOf), prefix: '' });
    }
    const extended = (state: State<T>, more: Thread<T>[]): State<T> =>
      more.length ? new State([...state.threads, ...more], state.matched) : state;
    return new TreeMatcher(extended(this.floating, floating), extended(this.anchored, anchored), irregular);
  }

  enter(folder: string): TreeMatcher<T> {
    const [floating, anchored] = [this.floating.enter(folder), this.anchored.enter(folder)];
    if (floating === this.floating && anchored === this.anchored && this.irregular.length === 0) return this;
    // A fresh matcher shares the compiled rules and drops the memory of every path that it was asked about.
    const irregular = this.irregular.map((list) => ({
      ...list,
      matcher: ignore({ allowRelativePaths: true }).add(list.matcher),
      prefix: `${list.prefix}${folder}/`,
    }));
    return new TreeMatcher(floating, anchored, irregular);
  }

  /** The owners that match this folder as a whole. */
  here(): readonly T[] {
    return this.withIrregular(this.union(this.floating.matched, this.anchored.matched), '');
  }

  /** The owners that match a file in this folder. Equal answers are mostly the same array. */
  file(name: string): readonly T[] {
    return this.withIrregular(this.union(this.floating.file(name), this.anchored.file(name)), name);
  }

  private union(first: readonly T[], second: readonly T[]): readonly T[] {
    if (first.length === 0 || second.length === 0) return first.length ? first : second;
    const known = this.unions.get(first) ?? new Map<readonly T[], readonly T[]>();
    if (!known.has(second)) this.unions.set(first, known.set(second, first.concat(second)));
    return known.get(second) as readonly T[];
  }

  private withIrregular(owners: readonly T[], name: string): readonly T[] {
    if (this.irregular.length === 0) return owners;
    let all = owners;
    for (const { owner, matcher, needles, prefix } of this.irregular) {
      const path = prefix + name;
      const lower = path.toLowerCase();
      if (path && needles.some((needle) => lower.includes(needle)) && matcher.ignores(path)) all = [...all, owner];
    }
    return all;
  }
}
