import { estimateTokens } from '../../base/tokens/estimate.js';
import type { LaunchContext } from '../launch-context.js';
import type { Scope } from '../types.js';
import { BUILT_IN_COMMAND_NAMES, type BuiltInSkill, builtInSkills } from './built-in.js';
import { aliasOf, scopedNote } from './description.js';
import { type DiscoveredSkills, discoverSkills } from './discover.js';
import {
  entryOfSkill,
  type NamedSkill,
  type RenderedListing,
  renderListing,
  type SkillEntry,
  withAliases,
} from './render.js';
import { recordOf, type Skill, type SkillRecord } from './skill.js';
import { isInListing, overrideOf, visibilityOf } from './switches.js';

/** The skills, commands and workflows that the model is told about at launch, without Claude Code's own. */
export interface SkillListing {
  /** `described` is false for a skill that is listed by name only. */
  entries: { name: string; path: string; scope: Scope; plugin?: string; tokens: number; described: boolean }[];
  tokens: number;
  /** Present with the `text` option. */
  text?: string;
}

/** The skills of a launch, as far as they do not depend on the model. */
export interface LaunchSkills {
  /** The user's lines of the listing, in order. */
  listed: NamedSkill[];
  builtIns: BuiltInSkill[];
  conditional: DiscoveredSkills['conditional'];
  /** The files that are not listed, and that no Read adds. */
  unlisted: SkillRecord[];
  /** The names of all that loaded, listed or not, except for the skills with `paths`. It includes `pluginAliases`. */
  names: ReadonlySet<string>;
  /** The frontmatter's `name` of every skill that loaded, listed or not. */
  aliases: ReadonlySet<string>;
  /** The frontmatter's `name` of each skill and command of a plugin, without the plugin's prefix, and its file. */
  pluginAliases: ReadonlyMap<string, string>;
}

/** The skills of added folders whose names are taken come before the first name that a built-in command has. */
function inListingOrder(context: LaunchContext, { loaded, scoped }: DiscoveredSkills): NamedSkill[] {
  const qualified = scoped.map((skill): NamedSkill => {
    const { name, folderLabel = '' } = skill;
    return { skill, name: `${folderLabel}:${name}`, note: scopedNote(folderLabel, name) };
  });
  const plain = loaded.map((skill): NamedSkill => ({ skill, name: skill.name }));
  const index = plain.findIndex(({ name }) => BUILT_IN_COMMAND_NAMES.has(name));
  return withAliases(context, plain.toSpliced(index < 0 ? plain.length : index, 0, ...qualified), []);
}

function pluginAliasesOf(skills: Skill[]): Map<string, string> {
  return new Map(
    skills.flatMap((skill): [string, string][] => {
      const alias = skill.plugin && aliasOf(skill);
      return alias ? [[alias.slice(alias.lastIndexOf(':') + 1), skill.path]] : [];
    }),
  );
}

function resolveSkills(context: LaunchContext): LaunchSkills {
  const discovered = discoverSkills(context);
  const unlisted = [...discovered.dropped];
  const listed = new Map<string, NamedSkill>();
  // Only a listed skill hides others, so one that the model may not invoke leaves its name to the next.
  for (const named of inListingOrder(context, discovered)) {
    const by = listed.get(named.name)?.skill.path;
    const status = by
      ? ({ state: 'hidden', cause: 'same-name', by } as const)
      : visibilityOf(context, named.skill, named.name);
    if (isInListing(status)) listed.set(named.name, named);
    else unlisted.push(recordOf(named.skill, status));
  }
  const builtIns = builtInSkills(context).filter(({ name }) => {
    const override = overrideOf(context, name)?.value;
    return !listed.has(name) && override !== 'off' && override !== 'user-invocable-only';
  });
  const pluginAliases = pluginAliasesOf(discovered.loaded);
  const names = new Set([...discovered.loaded.map(({ name }) => name), ...pluginAliases.keys()]);
  return {
    listed: [...listed.values()],
    builtIns,
    conditional: discovered.conditional,
    unlisted,
    names,
    aliases: new Set(discovered.loaded.flatMap((skill) => aliasOf(skill) ?? [])),
    pluginAliases,
  };
}

export function skillsAtLaunch(context: LaunchContext): LaunchSkills {
  return context.once(resolveSkills);
}

function renderLaunchListing(context: LaunchContext): RenderedListing {
  const { listed, builtIns } = skillsAtLaunch(context);
  return renderListing(context, listed, builtIns);
}

export function listingAtLaunch(context: LaunchContext): RenderedListing {
  return context.once(renderLaunchListing);
}

function entriesOfListing(context: LaunchContext): SkillEntry[] {
  return listingAtLaunch(context).skills.map((skill) => entryOfSkill(skill, context.limits));
}

export function skillEntriesAtLaunch(context: LaunchContext): SkillEntry[] {
  return context.once(entriesOfListing);
}

export function skillListing(context: LaunchContext): SkillListing & { text: string } {
  const listed = skillEntriesAtLaunch(context);
  const entries = listed.map(({ name, path, scope, plugin, tokens, nameOnly }) => {
    return { name, path, scope, plugin, tokens, described: !nameOnly };
  });
  const text = listed.map((entry) => entry.text).join('\n');
  return { entries, tokens: estimateTokens(text, context.limits.tokenizer), text };
}

/** Every skill and command that someone can invoke at launch or after a matching Read, a plugin's too. */
export function invocableSkills(context: LaunchContext): Skill[] {
  const { listed, conditional, unlisted } = skillsAtLaunch(context);
  const userOnly = unlisted.flatMap(({ skill, status }) => (skill && status.state === 'user-only' ? [skill] : []));
  const all = [...listed.map(({ skill }) => skill), ...userOnly, ...conditional.map(({ skill }) => skill)];
  return all.filter(({ form }) => form !== 'workflow');
}

/** The invocable skills and commands that no plugin supplies. */
export function launchSkills(context: LaunchContext): Skill[] {
  return invocableSkills(context).filter(({ plugin }) => !plugin);
}
