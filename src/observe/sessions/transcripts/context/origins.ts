import { getOrCreate, uniqueBy } from '../../../../base/collections.js';
import { orUndefined } from '../../../../base/or-undefined.js';
import { isSamePath } from '../../../../base/paths.js';
import type { ContextEntry } from '../../../../loader/context/entry.js';
import { parseDefinition } from '../../../../loader/definitions.js';
import type { Machine } from '../../../../loader/host.js';
import { Loader } from '../../../../loader/loader.js';
import { configuredHooks } from '../../../../loader/plugins/hooks.js';
import { invocableSkills, skillsAtLaunch } from '../../../../loader/skills/listing.js';
import { isListingLineOf } from '../../../../loader/skills/match-line.js';
import { sha256Of } from '../../texts.js';
import type { OriginLookup, TextOrigin } from './extract.js';
import type { FoundText } from './types.js';

// A transcript names most sources without saying which file they came from. The files may have changed since, so one
// counts as the origin only if it still gives the text that was sent, or still holds the hook's command.

const MAX_LOADERS = 8;

function isSameText(a: string | undefined, b: string): boolean {
  return a?.replaceAll('\r\n', '\n').trim() === b.replaceAll('\r\n', '\n').trim();
}

/** Finds the origins of texts among the files of one starting folder. */
class OriginFinder {
  private hooks: (TextOrigin & { event: string; commandSha256: string })[] | undefined;

  constructor(private readonly loader: Loader) {}

  find(found: FoundText): TextOrigin | undefined {
    const { kind, name = '', text } = found;
    switch (kind) {
      case 'skill-listing':
        return this.predicted(kind, name).find((entry) => isSameText(entry.text, text)) ?? this.findListedSkill(found);
      case 'skill':
        return this.findInvokedSkill(found);
      case 'agent-listing':
        return this.predicted(kind, name).find((entry) => isSameText(entry.text, text));
      case 'agent':
        return [...this.predicted(kind, name), ...this.predicted('agent-listing', name)].find((entry) =>
          this.hasBody(entry, text),
        );
      case 'output-style':
        return this.predicted(kind, name).find((entry) => isSameText(entry.text, found.sentAs ?? text));
      case 'setting':
        return [...this.predicted(kind, name), ...this.predicted(kind, name.replace(/\..*/, ''))].find((entry) =>
          entry.text?.includes(text),
        );
      case 'hook-output':
        return this.findHook(found);
      case 'mcp-instructions':
        return this.predicted(kind, name)[0];
      default:
        return undefined;
    }
  }

  private predicted(kind: ContextEntry['kind'], name: string): ContextEntry[] {
    return this.loader.contextAtLaunch().filter((entry) => entry.kind === kind && entry.name === name);
  }

  /** The line can differ from the predicted one by the session's model, or be that of a skill with `paths`. */
  private findListedSkill({ name, text }: FoundText): TextOrigin | undefined {
    const { context } = this.loader;
    const { listed, conditional } = skillsAtLaunch(context);
    const skill = (listed.find((each) => each.name === name) ?? conditional.find((each) => each.skill.name === name))
      ?.skill;
    return skill && isListingLineOf(text, skill, context.claudeCode) ? skill : undefined;
  }

  private findInvokedSkill({ name, path, text }: FoundText): TextOrigin | undefined {
    const skills = invocableSkills(this.loader.context);
    if (path) return skills.find((skill) => isSamePath(skill.path, path));
    const named = skills.filter((skill) => skill.name === name);
    const body = text.replace(/\n\nARGUMENTS: [\s\S]*/, '');
    // Arguments and command output change a command's text, but it still replaces the built-in skill of its name.
    return named.find((skill) => isSameText(skill.body, body)) ?? (named.length > 0 ? {} : undefined);
  }

  private hasBody({ path }: ContextEntry, body: string): boolean {
    const { files, claudeCode } = this.loader.context;
    const source = path && files.read(path);
    return source ? isSameText(parseDefinition(source, claudeCode).body, body) : false;
  }

  /** Several plugins can have the same command, and the transcript does not say which of them ran it. */
  private findHook({ name, commandSha256 }: FoundText): TextOrigin | undefined {
    this.hooks ??= configuredHooks(this.loader.context).flatMap(({ event, command, path, scope, plugin, off }) =>
      command && !off ? [{ event, commandSha256: sha256Of(command.toWellFormed()), path, scope, plugin }] : [],
    );
    const matching = this.hooks.filter((hook) => hook.event === name && hook.commandSha256 === commandSha256);
    return uniqueBy(matching, ({ path }) => path ?? '').length === 1 ? matching[0] : undefined;
  }
}

/** Uses the machine's files as they are now. Create a new lookup for each pass over the transcripts. */
export function createOriginLookup(machine: Machine): OriginLookup {
  const finders = new Map<string, OriginFinder | null>();
  return (found, cwd, client) => {
    const key = `${client} ${cwd}`;
    if (finders.size >= MAX_LOADERS && !finders.has(key)) finders.clear();
    // A folder that is gone, or a version that the loader does not support, leaves the origin unknown.
    const createFinder = (): OriginFinder => new OriginFinder(new Loader(machine, { cwd, client }));
    const finder = getOrCreate(finders, key, () => orUndefined(createFinder) ?? null);
    const origin = orUndefined(() => finder?.find(found));
    if (!origin) return undefined;
    return origin.path ? { path: origin.path, scope: origin.scope, plugin: origin.plugin } : {};
  };
}
