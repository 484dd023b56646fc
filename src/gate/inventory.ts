import { join } from 'node:path';
import { nestedAgentsMds } from '../loader/agents-md.js';
import type { Context, LaunchOptions } from '../loader/context.js';
import { definitionHomes } from '../loader/definitions.js';
import { describe } from '../loader/delivery.js';
import type { Visit } from '../loader/expand.js';
import { foldersBelow } from '../loader/folders.js';
import type { Machine } from '../loader/host.js';
import { Model } from '../loader/model.js';
import { type Candidate, candidatesIn } from '../loader/on-demand.js';
import type { Subject } from '../manifest/judge.js';
import { sourceHash, textHash } from '../manifest/renderings.js';
import { definitionsOf, type Standing, steeringOf } from '../manifest/standing.js';

/** A file that is about to reach the model. It is judged by its source, and `text` tells it later in the transcript. */
export interface Expected extends Subject {
  sourceSha256: string;
  text?: string;
}

export interface Inventory<T> {
  head: T[];
  /** The sources, by hash. */
  body: Record<string, string>;
}

/**
 * A hook cannot see `--setting-sources`. Leaving a source out also lifts its excludes, so the gate expects whatever
 * would load with all sources, or with only that of the file.
 */
function modelsOf(machine: Machine, options: LaunchOptions): Model[] {
  const whole = new Model(machine, options);
  const others = whole.context.settings.filter(({ layer }) => layer !== 'managed');
  const alone = (['project', 'local', 'user'] as const).filter(
    (source) => source === 'project' || others.some(({ layer }) => layer !== source),
  );
  return [whole, ...alone.map((source) => new Model(machine, { ...options, settingSources: [source] }))];
}

class Gathered<T extends { file: Expected }> {
  private readonly found = new Map<string, T>();
  private readonly sources: Record<string, string> = {};

  load(context: Context, visit: Visit, lazy: boolean): Expected {
    const { path, scope, reason, parent, globs, text } = describe(context, visit, lazy);
    return {
      path,
      scope,
      reason,
      lazy,
      parent,
      globs,
      text: textHash(text),
      sourceSha256: this.keep(visit.document.source),
    };
  }

  definition({ path, scope, source }: Standing): Expected {
    return { path, scope, reason: 'definition', sourceSha256: this.keep(source) };
  }

  add(item: T): void {
    const { path, reason, parent } = item.file;
    const key = [path, reason, parent].join('\0');
    if (!this.found.has(key)) this.found.set(key, item);
  }

  inventory(): Inventory<T> {
    return { head: [...this.found.values()], body: this.sources };
  }

  private keep(source: string): string {
    const sha256 = sourceHash(source);
    this.sources[sha256] = source.replaceAll('\r\n', '\n');
    return sha256;
  }
}

/** The launch files, definitions and steering settings of a session that starts now. */
export function launchInventory(machine: Machine, options: LaunchOptions, data: string): Inventory<{ file: Expected }> {
  const gathered = new Gathered();
  const models = modelsOf(machine, options);
  for (const { context, launch } of models)
    for (const visit of launch.visits) gathered.add({ file: gathered.load(context, visit, false) });
  const { context } = models[0] as Model;
  const standing = [
    ...definitionHomes(context).flatMap((home) => definitionsOf(context, home)),
    ...context.settings.flatMap((file) => steeringOf(file, data, context.root)),
  ];
  for (const each of standing) gathered.add({ file: gathered.definition(each) });
  return gathered.inventory();
}

/** What a file in `folder` can bring. A skill of a folder on the way has no candidate, as any file there brings it. */
export function folderInventory(
  machine: Machine,
  options: LaunchOptions,
  folder: string,
): Inventory<{ file: Expected; candidate?: Candidate }> {
  const gathered = new Gathered<{ file: Expected; candidate?: Candidate }>();
  const models = modelsOf(machine, options);
  for (const { context, launch } of models)
    for (const candidate of [...candidatesIn(context, folder), ...nestedAgentsMds(context, launch, folder)])
      gathered.add({ file: gathered.load(context, candidate.visit, true), candidate });
  const { context } = models[0] as Model;
  for (const each of foldersBelow(context.cwd, folder))
    for (const skill of definitionsOf(context, { folder: join(each, '.claude'), scope: 'Project' }))
      if (skill.kind === 'skill') gathered.add({ file: gathered.definition(skill) });
  return gathered.inventory();
}
