import { extname, join, resolve } from 'node:path';
import { isWindowsPath } from '../../base/paths.js';
import type { ClaudeCodeVersion } from '../versions.js';
import { expandRootedPath } from '../windows-paths.js';

const IMPORTABLE = new Set(
  `md txt text rst adoc asciidoc org tex latex
  json yaml yml toml xml csv ini cfg conf config properties env lock log diff patch
  html htm css scss sass less vue svelte astro ejs hbs pug jade
  js jsx mjs cjs ts tsx mts cts py pyi pyw rb erb rake go rs java kt kts scala
  c h cc cpp cxx hpp hxx cs swift php pl pm lua r dart ex exs erl hrl
  clj cljs cljc edn hs lhs elm ml mli f f90 f95 for
  sh bash zsh fish ps1 bat cmd sql graphql gql proto gradle sbt cmake make makefile`.split(/\s+/),
);

/** No system opens a longer path. */
const MAX_PATH = 4096;
const PUNCTUATION = '.,;:!?)]}';
/** A name such as `notes(1)`, whose closing bracket is not treated as punctuation. */
const BRACKET_PAIR = /^[^()[\]{}]*(?:\([\w -]*\)|\[[\w -]*\]|\{[\w -]*\})$/;

/** Whether a file of this name can be imported. A name without an extension can. */
export function isImportable(path: string): boolean {
  const extension = extname(path).toLowerCase();
  return extension === '' || IMPORTABLE.has(extension.slice(1));
}

function withoutPunctuation(name: string): string {
  let end = name.length;
  while (end > 0 && PUNCTUATION.includes(name.charAt(end - 1))) end--;
  return name.slice(0, end);
}

/** The unresolved path that the text after an `@` names. Undefined if Claude Code does not treat the text as a path. */
export function importedName(written: string, claudeCode: ClaudeCodeVersion): string | undefined {
  let name = written.split('#', 1).join('').replaceAll('\\ ', ' ');
  const bare = withoutPunctuation(name);
  if (claudeCode.dropsImportPunctuation && bare !== name && !BRACKET_PAIR.test(name)) {
    if (!/\.md$/i.test(bare)) return undefined;
    name = bare;
  }
  if (name.length > MAX_PATH) return undefined;
  return /^(?:~\/|\/[^/]|[\w.-])/.test(name) ? name : undefined;
}

export function resolveImport(name: string, folder: string, home: string): string {
  const trimmed = name.trim();
  if (isWindowsPath(home) && /^[\\/]/.test(trimmed)) return expandRootedPath(trimmed);
  return resolve(trimmed.startsWith('~/') ? join(home, trimmed.slice(2)) : resolve(folder, trimmed));
}
