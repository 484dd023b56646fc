import { isAbsolute, join } from 'node:path';
import { unique } from '../collections.js';
import { readTextFile } from '../disk.js';

// One repository can be reached by several URLs. This file maps them to one project name, without running git or ssh.

/** Hosts that serve a public forge's repositories over SSH on another port. */
const ALTERNATE_HOSTS: Record<string, string> = {
  'ssh.github.com': 'github.com',
  'altssh.gitlab.com': 'gitlab.com',
  'altssh.bitbucket.org': 'bitbucket.org',
};
const PUBLIC_FORGE = /^(?:github\.com|gitlab\.com|bitbucket\.org|dev\.azure\.com|codeberg\.org)\//;
const USER_GIT_CONFIGS = ['.config/git/config', '.gitconfig'];
const AZURE_SSH = /^ssh\.dev\.azure\.com\/v3\/([^/]+\/[^/]+)\//;
/** An SSH alias such as `work` or `example.com-work` does not end in a top-level domain. */
const HAS_DOMAIN = /^[^/]+\.[a-z]{2,}\//;

/** A remote's lower-case host and path, without scheme, user, port or `.git`. Undefined for a local remote. */
function hostAndPath(url: string): string | undefined {
  const match = url.includes('://')
    ? /^(?!file:)[^:]+:\/\/(?:[^/]*@)?(\[[^\]]*\]|[^/:]+)(?::\d*)?\/([^?#]*)/i.exec(url)
    : /^(?:[^/]*@)?(\[[^\]]*\]|[^/\\:]{2,}):(.*)/.exec(url);
  const [, host, path = ''] = match ?? [];
  return host && `${host}/${path.replace(/^\/+|(?:\.git)?\/*$/gi, '')}`.toLowerCase();
}

/** Replaces a forge's alternate SSH host with its usual one. */
export function canonicalProject(name: string): string {
  return name
    .replace(/^[^/]+\.[^/]+/, (host) => ALTERNATE_HOSTS[host] ?? host)
    .replace(AZURE_SSH, 'dev.azure.com/$1/_git/');
}

/** The project name of a URL, without looking at this machine's configuration. Undefined for a local remote. */
export function projectOfRemote(url: string): string | undefined {
  const name = hostAndPath(url);
  return name && canonicalProject(name);
}

/** The values of one key in a git configuration file, each with the header of its section. */
function gitConfigValues(config: string, key: string): { section: string; value: string }[] {
  const assignment = new RegExp(`^\\s*${key}\\s*=\\s*"?([^"\\s;]+)`, 'i');
  let section = '';
  return config.split('\n').flatMap((line) => {
    const [, header, rest = line] = /^\s*\[([^\]]*)\](.*)/s.exec(line) ?? [];
    section = header?.trim() ?? section;
    const value = assignment.exec(rest)?.[1];
    return value ? [{ section, value }] : [];
  });
}

/** The text of a configuration file and of those that it includes directly. */
function readWithIncludes(path: string, home: string, includesIn: (text: string) => string[]): string {
  const text = readTextFile(path) ?? '';
  const included = includesIn(text).map((name) => {
    if (name.startsWith('~/')) return readTextFile(join(home, name.slice(2)));
    return readTextFile(isAbsolute(name) ? name : join(path, '..', name));
  });
  return [text, ...included].join('\n');
}

function gitIncludes(config: string): string[] {
  return gitConfigValues(config, 'path').flatMap(({ section, value }) => (/^include/i.test(section) ? [value] : []));
}

function sshIncludes(config: string): string[] {
  return [...config.matchAll(/^[ \t]*include[ \t=]+"?([^"\s]+)/gim)].map(([, name = '']) => name);
}

/** Applies the longest matching `url.BASE.insteadOf`, as git does. */
function applyInsteadOf(url: string, repositoryConfig: string, home: string | undefined): string {
  const configs = [repositoryConfig];
  if (home) configs.push(...USER_GIT_CONFIGS.map((name) => readWithIncludes(join(home, name), home, gitIncludes)));
  const [rule] = gitConfigValues(configs.join('\n'), 'insteadOf')
    .filter(({ value }) => url.startsWith(value))
    .sort((a, b) => b.value.length - a.value.length);
  const base = rule && /^url\s+"(.*)"$/i.exec(rule.section)?.[1];
  return rule && base ? base + url.slice(rule.value.length) : url;
}

function matchesHost(patterns: string[], host: string): boolean {
  const matches = (pattern: string): boolean => {
    const source = pattern.replace(/[^\w*?]/g, '\\$&').replaceAll('*', '.*');
    return new RegExp(`^${source.replaceAll('?', '.')}$`, 'i').test(host);
  };
  return patterns.some(matches) && !patterns.some((pattern) => pattern.startsWith('!') && matches(pattern.slice(1)));
}

/** The first `HostName` that the user's SSH configuration gives for a host. */
function sshHostName(host: string, home: string): string {
  let applies = true;
  for (const line of readWithIncludes(join(home, '.ssh', 'config'), home, sshIncludes).split('\n')) {
    const [, keyword = '', value = ''] = /^\s*(\w+)[\s=]+([^#]*)/.exec(line) ?? [];
    const words = value.replaceAll('"', '').trim().split(/\s+/);
    if (/^host$/i.test(keyword)) applies = matchesHost(words, host);
    else if (/^match$/i.test(keyword)) applies = false;
    else if (applies && /^hostname$/i.test(keyword) && words[0]) return words[0].replaceAll('%h', host).toLowerCase();
  }
  return host;
}

/**
 * The names of a repository's `origin`: first the one that other people's clones are most likely to have, then the
 * other spellings on this machine. Empty if `origin` is missing or is a folder. Without a `home`, the user's git and SSH
 * configuration is not read.
 */
export function originProjectNames(repositoryConfig: string, home: string | undefined): string[] {
  const isOrigin = ({ section }: { section: string }): boolean => /^remote(?:\s+"origin"|\.origin)$/i.test(section);
  const written = gitConfigValues(repositoryConfig, 'url').find(isOrigin)?.value;
  if (!written) return [];
  const url = applyInsteadOf(written, repositoryConfig, home);
  const usesSsh = !/^(?:https?|git):\/\//i.test(url);
  const viaSsh = usesSsh && home ? hostAndPath(url)?.replace(/^[^/]+/, (host) => sshHostName(host, home)) : undefined;
  const spellings = [hostAndPath(written), hostAndPath(url), viaSsh].filter((name) => name !== undefined);
  const names = spellings.map(canonicalProject);
  // A real host that is redirected to a mirror or an IP address keeps its name.
  const best = names.find((name) => PUBLIC_FORGE.test(name)) ?? names.find((name) => HAS_DOMAIN.test(name)) ?? names[0];
  return best === undefined ? [] : unique([best, ...names, ...spellings]);
}
