import { resolve } from 'node:path';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import type { ParsedDocument } from '../../loader/text/document.js';
import { DOUBLE_QUOTE_STAND_IN, isMarkdown } from '../analysis/parts.js';
import { type Section, sectionsOf } from '../analysis/sections.js';
import type { Project } from '../project.js';
import { plainHeading, slugify } from './headings.js';

/** Turns a file name from the command line into a path. */
export type Locate = (file: string) => string;

/** A file, or one of its sections. */
export interface NamedText {
  path: string;
  /** `FILE` or `FILE#Heading`, with the whole heading. */
  name: string;
  document: ParsedDocument;
  section?: Section;
}

/** Splits `FILE` or `FILE#Heading`. A file's name can contain "#", so it ends where it first gives an existing file. */
export function splitTarget(project: Project, target: string, locate?: Locate): { path: string; heading?: string } {
  const pathOf = (end: number): string =>
    (locate ?? ((file) => resolve(project.context.cwd, file)))(target.slice(0, end));
  const nameEnds = [target.length, ...[...target.matchAll(/#/g)].map(({ index }) => index)];
  const nameEnd = nameEnds.find((end) => project.files.isFile(pathOf(end))) ?? nameEnds[1] ?? target.length;
  const heading = nameEnd < target.length ? target.slice(nameEnd).replace(/^#+/, '').trim() : undefined;
  return { path: pathOf(nameEnd), heading };
}

/** The sections that a heading names. The most exact reading wins, and the least exact is the start of a heading. */
export function sectionsNamed(sections: Section[], written: string): Section[] {
  const lower = written.toLowerCase();
  const tests: ((section: Section) => boolean)[] = [
    ({ heading }) => heading === written,
    ({ heading, line }) => `${heading}:${line}` === written,
    ({ heading, line }) =>
      [heading, `${heading}:${line}`].some((each) => each.replaceAll('"', DOUBLE_QUOTE_STAND_IN) === written),
    ({ heading }) => heading.toLowerCase() === lower,
    ({ heading }) => plainHeading(heading).toLowerCase() === lower || slugify(heading) === written,
    ({ heading }) => [heading, plainHeading(heading)].some((each) => each.toLowerCase().startsWith(lower)),
  ];
  return (written && tests.map((test) => sections.filter(test)).find((found) => found.length > 0)) || [];
}

export function ambiguousHeading(file: string, found: Section[]): BriefedError {
  const choices = found.map((section) => {
    const isRepeated = found.some((other) => other !== section && other.heading === section.heading);
    return `${file}#${section.heading}${isRepeated ? `:${section.line}` : ''}`;
  });
  return invalidArgument(`Several sections match that heading. Name one of these:\n  ${choices.join('\n  ')}`);
}

/** Finds the text that `FILE` or `FILE#Heading` names, in any file of the project, whether or not it loads. */
export function findNamedText(project: Project, target: string, locate?: Locate): NamedText {
  const { path, heading } = splitTarget(project, target, locate);
  const file = project.show(path);
  const document = project.files.isFile(path) && project.context.document(project.realPath(path));
  if (!document) throw new BriefedError('not-found', `There is no file ${file}.`);
  if (heading === undefined) return { path, name: file, document };
  const found = isMarkdown(path) ? sectionsNamed(sectionsOf(document), heading) : [];
  const [section] = found;
  if (!section) throw invalidArgument(`${file} has no heading "${heading}".`);
  if (found.length > 1) throw ambiguousHeading(file, found);
  return { path, name: `${file}#${section.heading}`, document, section };
}

/** The file's source without the named section. Undefined when the whole file is named. */
export function sourceWithout({ document: { source }, section }: NamedText): string | undefined {
  return section && source.slice(0, section.start) + source.slice(section.end);
}
