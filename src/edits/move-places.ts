import { dirname, join, relative } from 'node:path';
import { ownerOf, type Part, sourceOf, stemOf, titleOf } from '../checks/parts.js';
import type { Project } from '../checks/project.js';
import { mainSections, sectionsOf } from '../checks/sections.js';
import { BriefedError } from '../config/errors.js';
import { withSlashes } from '../loader/paths.js';

export type Way = 'rule' | 'skill' | 'pointer';

const POINTER = /^Before working on ".*", read `([^`\n]+)`\.$/;
const MAX_NAME = 48;
const MAX_DESCRIPTION = 200;

export function placeOf(base: string, way: Way, name: string): string {
  if (way === 'skill') return join(base, '.claude', 'skills', name, 'SKILL.md');
  return join(base, '.claude', way === 'rule' ? 'rules' : 'docs', `${name}.md`);
}

export function slugOf(title: string): string {
  const words = title
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join('-').slice(0, MAX_NAME).replace(/-$/, '') ?? 'notes';
}

/** The name and path of a new file for a part. A name that the user chose must be free; any other gets a number. */
export function freePlace(project: Project, part: Part, way: Way, chosen?: string): { name: string; path: string } {
  const { model } = project;
  const { files } = model.context;
  const base = ownerOf(project, part.visit);
  const isTaken = (name: string): boolean => {
    const path = way === 'skill' ? dirname(placeOf(base, way, name)) : placeOf(base, way, name);
    return (
      !!files.stat(path) || files.isLink(path) || (way === 'skill' && model.skills().some((each) => each.name === name))
    );
  };
  if (chosen !== undefined && !/^[a-z0-9]+(?:[-_][a-z0-9]+)*$/.test(chosen))
    throw new BriefedError(`"${chosen}" cannot be a name. Use small letters, digits and hyphens.`);
  if (chosen && isTaken(chosen))
    throw new BriefedError(`${project.show(placeOf(base, way, chosen))} is taken. Choose another --name.`);
  const slug = chosen ?? slugOf(part.section?.heading ?? stemOf(part.visit.path));
  let name = slug;
  for (let number = 2; isTaken(name); number++) name = `${slug}-${number}`;
  return { name, path: placeOf(base, way, name) };
}

/** A heading without what would import a file, open a comment or end frontmatter. */
function plain(heading: string): string {
  return heading
    .replace(/\]\([^)]*\)|[@`*"<>[\]]/g, '')
    .replace(/-{3,}/g, '-')
    .trim();
}

/** A path as Claude would give it to Read, in backticks so that it imports nothing. */
export function mentionOf(project: Project, part: Part, path: string): string {
  return `\`${withSlashes(relative(ownerOf(project, part.visit), path))}\``;
}

export function pointerTo(project: Project, part: Part, path: string): string {
  return `Before working on "${plain(titleOf(part))}", read ${mentionOf(project, part, path)}.`;
}

/** Where a part points, if a pointer is all that is left of it. */
export function pointedTo(project: Project, part: Part): string | undefined {
  const { visit, section } = part;
  const text = section ? visit.document.source.slice(section.body, section.end) : sourceOf(part);
  const path = POINTER.exec(text.replace(/^\[[^\]\n]+\]:.*/gm, '').trim())?.[1];
  return path && join(ownerOf(project, visit), path);
}

/** What tells Claude when to use a skill: the file's own description, or else its title and headings. */
export function descriptionOf(part: Part): string {
  const { visit, section } = part;
  const own = visit.document.frontmatter?.data.description;
  if (!section && typeof own === 'string' && own.trim()) return own;
  const all = sectionsOf(visit.document);
  const inner = mainSections(section ? all.filter(({ start }) => start > section.start && start < section.end) : all);
  let text = `Use when working on ${plain(titleOf(part))}`;
  for (const [index, { heading }] of inner.entries()) {
    if (text.length + heading.length > MAX_DESCRIPTION) break;
    text += `${index ? ',' : ':'} ${plain(heading)}`;
  }
  return text;
}
