import { basename, dirname, join } from 'node:path';
import { BriefedError } from '../config/errors.js';
import type { Expected } from '../gate/inventory.js';
import type { Objection, Occasion } from '../gate/message.js';
import { MAX_TRIGGERS, mentionedIn, triggersOfCall } from '../gate/triggers.js';
import { realPathOf } from '../keep/forbid/disk.js';
import { governs } from '../keep/rule.js';
import { isInside } from '../loader/paths.js';
import { judge, passes, type Renders, type Subject } from '../manifest/judge.js';
import { textIn } from '../witness/event.js';
import type { HookCall } from './call.js';
import type { Governance } from './gate-model.js';
import { decide, type Mode, markGated, type Verdict } from './gate-verdict.js';
import { Watch } from './gate-watch.js';
import { governanceIn, recordGovernance } from './governance.js';
import { HookProject } from './project.js';

/** These use a definition as it is on disk at that moment. */
const DEFINED_TOOLS = ['Skill', 'Agent', 'Task'];

type Triggered = Expected & { trigger?: string };

/** Answers each of the client's events with what it may do next. */
export class Gatekeeper {
  private readonly project: HookProject;
  private readonly governance: Governance;
  private readonly watch: Watch;
  private readonly sources: (() => Record<string, string>)[] = [];

  constructor(
    private readonly call: HookCall,
    private readonly mode: Mode,
  ) {
    this.project = new HookProject(call);
    this.governance = governanceIn(call, this.project);
    this.watch = new Watch(call);
  }

  answer(): Verdict & { stops?: boolean } {
    const event = this.call.payload.hook_event_name;
    const verdict = event === 'SessionStart' ? this.start() : this.check(event);
    this.watch.save();
    return verdict;
  }

  private check(event: unknown): Verdict & { stops?: boolean } {
    const slip = this.afterwards();
    if (slip.isRefused || event === 'Stop' || event === 'SubagentStop') return { ...slip, stops: slip.isRefused };
    const verdict =
      event === 'UserPromptSubmit' ? this.prompt() : event === 'PreCompact' ? this.compaction() : this.tool();
    return { ...verdict, message: [slip.message, verdict.message].filter(Boolean).join('\n') || undefined };
  }

  /** The client reads its launch files now, or at the next prompt. It cannot be stopped here. */
  private start(): Verdict {
    const { state } = this.watch;
    markGated(this.call, this.mode);
    if (this.call.payload.source !== 'compact') [state.pinned, state.dormant] = [[], []];
    state.launched = false;
    if (!this.call.payload.agent_id) this.pin(this.launch());
    return { isRefused: false };
  }

  private prompt(): Verdict {
    const { call, watch } = this;
    const { state } = watch;
    markGated(call, this.mode);
    const all = this.launch();
    const launch = state.launched ? all.filter(({ reason }) => reason === 'definition') : all;
    if (!state.launched) this.pin(launch);
    const triggers = mentionedIn(String(call.payload.prompt ?? ''), this.cwd(), call.home);
    const mentioned = this.reachedBy(triggers);
    const verdict = this.settle('prompt', [...launch, ...mentioned], triggers, state.pinned);
    if (verdict.isRefused) state.dormant = distinct([...state.dormant, ...this.unauthorised(mentioned)]);
    else [state.pinned, state.launched] = [[], true];
    return verdict;
  }

  private tool(): Verdict {
    const { payload, home } = this.call;
    const tool = String(payload.tool_name);
    const triggers = triggersOfCall(tool, payload.tool_input, this.cwd(), home);
    const definitions = DEFINED_TOOLS.includes(tool)
      ? this.launch().filter(({ reason }) => reason === 'definition')
      : [];
    const verdict = this.settle(
      'tool',
      [...definitions, ...this.reachedBy([...triggers, ...this.watch.state.placed])],
      triggers,
    );
    if (!verdict.isRefused) this.watch.state.placed = [];
    return verdict;
  }

  private compaction(): Verdict {
    const { pinned, dormant, touched } = this.watch.state;
    const again = this.call.payload.trigger === 'manual' ? [] : this.reachedBy(touched);
    return this.settle('compaction', [...this.launch(), ...again], [], [...pinned, ...dormant]);
  }

  /** What the transcript shows of texts that got past the gate. */
  private afterwards(): Verdict {
    const { watch, project, call } = this;
    const files = [...watch.state.slipped, ...watch.arrivals()];
    const renders: Renders = (entry, subject) => project.heavy.rendersFromDisk(entry, subject, call.data);
    const objections = this.objections(files, true, renders);
    const verdict = this.decide('transcript', objections);
    watch.state.slipped = verdict.isRefused ? objections.map(({ file }) => file) : [];
    watch.admit(files.filter((file) => !watch.state.slipped.includes(file)));
    return verdict;
  }

  /** Judges what is about to be sent, with the changes to files that are in the context, and what the client holds. */
  private settle(occasion: Occasion, files: Triggered[], triggers: string[], held: Expected[] = []): Verdict {
    const changed = this.watch.changed();
    this.sources.push(() => Object.fromEntries(changed.map(({ file, source }) => [file.sourceSha256, source])));
    const passed = new Set(this.watch.state.passed);
    // The client sends no text twice, so one that was let through needs no second warning.
    const fresh = files.filter(
      ({ text, path }) => occasion !== 'tool' || !passed.has(`${text} ${path}`) || this.blocks(),
    );
    const objections = [
      ...this.objections(held, true),
      ...this.objections([...fresh, ...changed.map(({ file }) => file)], false),
    ];
    const verdict = this.decide(occasion, objections);
    if (verdict.isRefused) return verdict;
    this.watch.admit([...files, ...held], triggers);
    for (const { settle } of changed) settle();
    return verdict;
  }

  private blocks(): boolean {
    return this.mode === 'block' || this.governance.authority.policy.gate === 'block';
  }

  private objections(files: (Subject & { trigger?: string })[], held: boolean, renders?: Renders): Objection[] {
    return files
      .map((file) => ({
        file,
        judgement: judge(file, this.governance.authority, renders),
        trigger: file.trigger,
        held,
      }))
      .filter(({ judgement }) => !passes(judgement));
  }

  private unauthorised<T extends Subject>(files: T[]): T[] {
    return files.filter((file) => !passes(judge(file, this.governance.authority)));
  }

  private decide(occasion: Occasion, objections: Objection[]): Verdict {
    const { call, project, mode, governance } = this;
    const sourceOf = (sha256: string): string | undefined => this.sources.map((each) => each()[sha256]).find(Boolean);
    const once = [...new Map(objections.toReversed().map((each) => [keyOf(each.file), each])).values()].reverse();
    return decide({ call, project, authority: governance.authority, mode, sourceOf }, occasion, once);
  }

  private pin(files: Expected[]): void {
    const { state } = this.watch;
    state.pinned = distinct([...state.pinned, ...this.unauthorised(files)]);
  }

  private cwd(): string {
    return textIn(this.call.payload.cwd) ?? this.project.cwd;
  }

  private launch(): Expected[] {
    const { project, call } = this;
    const { head, body } = project.ask(['launch', call.data], (machine) =>
      project.heavy.launchInventory(machine, project.options, call.data),
    );
    const files = head.map(({ file }) => file);
    this.sources.push(body);
    if (call.payload.hook_event_name !== 'SessionStart')
      recordGovernance(call, this.governance, {
        definitions: files.filter(({ reason }) => reason === 'definition'),
        sources: body,
      });
    return files;
  }

  /** The client goes by a path as it is spelled, or by its real folder. Neither needs to lie in the starting folder. */
  private reachedBy(paths: string[]): Triggered[] {
    const { project } = this;
    if (paths.length > MAX_TRIGGERS) throw new BriefedError(`it names more than ${MAX_TRIGGERS} files`);
    const reached = new Map<string, Triggered>();
    const ask = (folder: string) =>
      project.ask(['reachable', folder], (machine) => project.heavy.reachableFrom(machine, project.options, folder));
    const books = new Map<string, ReturnType<typeof ask>>();
    for (const trigger of new Set(
      paths.flatMap((path) =>
        isInside(path, project.cwd) ? [path] : [path, join(realPathOf(dirname(path)), basename(path))],
      ),
    )) {
      const home = project.homeOf(trigger);
      const book = books.get(home) ?? ask(home);
      if (!books.has(home)) this.sources.push(book.body);
      books.set(home, book);
      const brings = governs(project.cwd, trigger);
      // A file that the model opens itself does not load, so one can be reviewed.
      for (const { file, rule } of book.head)
        if (file.path !== trigger && (!rule || brings(rule)))
          reached.set(keyOf(file) + file.reason + file.parent, { ...file, trigger });
    }
    return [...reached.values()];
  }
}

function keyOf({ path, sha256, sourceSha256 }: Subject): string {
  return `${sourceSha256 ?? sha256} ${path}`;
}

function distinct(files: Expected[]): Expected[] {
  return [...new Map(files.map((file) => [keyOf(file), file])).values()];
}
