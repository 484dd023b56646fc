import ignore, { type Ignore } from 'ignore';
import { compile } from './match.js';
import { extensionOf, type Step, type SteppedPattern, stepsOf } from './steps.js';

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
  private readonly literals = new Set<string>();
  private readonly byExtension = new Map<string | undefined, Map<string, RegExp>>();
  private readonly folders = new Map<string, State<T>>();
  private readonly files = new Map<string, readonly T[]>();

  /** `matched` own a pattern that matched a folder above, which nothing can undo. */
  constructor(
    readonly threads: Thread<T>[],
    readonly matched: readonly T[],
  ) {
    for (const { step } of threads) {
      if (!step.wildcard) this.literals.add(step.key);
      else
        this.byExtension.set(
          step.extension,
          (this.byExtension.get(step.extension) ?? new Map()).set(step.key, step.wildcard),
        );
    }
  }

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
    const signature = this.signature(name);
    let owners = this.files.get(signature);
    if (!owners) {
      owners = [...this.matched, ...this.verdicts(this.hits(signature), false)];
      this.files.set(signature, owners);
    }
    return owners;
  }

  /** The keys of the steps that a name passes. Names with one signature are alike to this state. */
  private signature(name: string): string {
    if (this.threads.length === 0) return '';
    // As a regular expression that ignores case does, this leaves alone the two letters whose lower case is ASCII.
    const lower = name.replace(/[\u0130\u212a]/g, '\0').toLowerCase();
    let signature = this.literals.has(lower) ? lower : '';
    for (const [key, wildcard] of this.byExtension.get(extensionOf(lower)) ?? [])
      if (wildcard.test(lower)) signature += `/${key}`;
    for (const [key, wildcard] of this.byExtension.get(undefined) ?? [])
      if (wildcard.test(lower)) signature += `/${key}`;
    return signature;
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

/** Lists of `.gitignore` patterns, each with an owner, as seen from one folder of a walk. */
export class TreeMatcher<T> {
  constructor(
    private readonly state: State<T> = new State([], []),
    private readonly irregular: Irregular<T>[] = [],
  ) {}

  /** Adds lists whose patterns are relative to this folder. */
  with(lists: readonly (readonly [T, readonly string[]])[]): TreeMatcher<T> {
    if (lists.length === 0) return this;
    const threads = [...this.state.threads];
    const irregular = [...this.irregular];
    for (const [owner, patterns] of lists) {
      const stepped = patterns.map(stepsOf);
      if (!stepped.every((pattern) => pattern !== undefined)) {
        irregular.push({ owner, matcher: compile(patterns), needles: patterns.map(needleOf), prefix: '' });
        continue;
      }
      for (const pattern of stepped) {
        const id = threadCount++;
        const link = (next: Thread<T> | undefined, step: Step): Thread<T> => ({ id, owner, pattern, step, next });
        threads.push(pattern.steps.reduceRight(link, undefined) as Thread<T>);
      }
    }
    return new TreeMatcher(new State(threads, this.state.matched), irregular);
  }

  enter(folder: string): TreeMatcher<T> {
    // A fresh matcher shares the compiled rules and drops the memory of every path that it was asked about.
    const irregular = this.irregular.map((list) => ({
      ...list,
      matcher: ignore({ allowRelativePaths: true }).add(list.matcher),
      prefix: `${list.prefix}${folder}/`,
    }));
    return new TreeMatcher(this.state.enter(folder), irregular);
  }

  /** The owners that match this folder as a whole. */
  here(): readonly T[] {
    return this.including(this.state.matched, '');
  }

  /** The owners that match a file in this folder. Equal answers are mostly the same array. */
  file(name: string): readonly T[] {
    return this.including(this.state.file(name), name);
  }

  private including(owners: readonly T[], name: string): readonly T[] {
    let all = owners;
    for (const { owner, matcher, needles, prefix } of this.irregular) {
      const path = prefix + name;
      const lower = path.toLowerCase();
      if (path && needles.some((needle) => lower.includes(needle)) && matcher.ignores(path)) all = [...all, owner];
    }
    return all;
  }
}
