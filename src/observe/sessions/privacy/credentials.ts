import { sha256Of } from '../texts.js';

// Hides the values that can be credentials in settings and frontmatter. It decides by a value's key, not by what the
// value looks like. It uses no parser, so that it is fast enough for hooks and works on files that are truncated or
// invalid.

/** Every value below one of these keys is hidden. */
const CREDENTIAL_KEYS =
  `hooks mcpServers mcp-servers mcp_servers lspServers env headers headersHelper pluginConfigs extraKnownMarketplaces
  apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper policyHelper statusLine subagentStatusLine
  fileSuggestion allow ask allowedHttpHookUrls allowedMcpServers deniedMcpServers strictKnownMarketplaces`.split(/\s+/);
const ANY_KEY = `(?:${CREDENTIAL_KEYS.join('|')})`;
const MENTIONS_KEY = new RegExp(`\\b${ANY_KEY}["']?\\s*:`);
const CREDENTIAL_KEY = new RegExp(`^["']?${ANY_KEY}["']?$`);

/** These keys only describe a hook or a server, and the reader of a diff needs their values. */
const PLAIN_KEY = /^["']?(?:type|matcher|timeout)["']?$/;
const PLAIN_VALUE = /^["']?(?:|0|1|true|false|null|\[hidden [0-9a-f]{4}\])["']?$/;

const FRONTMATTER = /^(\uFEFF?\s*---[^\S\n]*\n)([\s\S]*?)(?=^---\s*$|(?![\s\S]))/my;
const YAML_LINE = /^(\s*(?:-\s+)*)(?:(["']?[\w.-]+["']?)\s*:(?=\s|$))?(\s*)(.*)$/s;
const JSON_TOKEN = /("(?:[^"\\\n]|\\.)*"?)(\s*:)?|[{}[\],]|\/\/.*|[^\s"{}[\],]+/g;

/** Four digits of the hash let a diff show which value changed, and are too few to confirm a guess of the value. */
function hideValue(key: string | undefined, value: string): string {
  if (PLAIN_VALUE.test(value) || (PLAIN_KEY.test(key ?? '') && !/[{[,:]/.test(value))) return value;
  return `"[hidden ${sha256Of(value).slice(0, 4)}]"`;
}

function redactJson(text: string): string {
  /** How many objects and arrays are open at or below a credential key. */
  let hiddenDepth = 0;
  let key: string | undefined;
  return text.replace(JSON_TOKEN, (token: string, name?: string, colon?: string) => {
    const isHidden = hiddenDepth > 0 || CREDENTIAL_KEY.test(key ?? '');
    if (!colon && !/^[{}[\],]$/.test(token)) return isHidden ? hideValue(key, token) : token;
    if (isHidden && (token === '{' || token === '[')) hiddenDepth++;
    if (hiddenDepth > 0 && (token === '}' || token === ']')) hiddenDepth--;
    key = name;
    return token;
  });
}

function redactYaml(text: string): string {
  /** The indentation of the credential key whose block is open, and of the key whose value may continue on later lines. */
  let blockIndent: number | undefined;
  let valueIndent = Infinity;
  const redactLine = (line: string): string => {
    const [, start = '', key, space = '', value = ''] = YAML_LINE.exec(line) ?? [];
    if (!key && !value) return line;
    const indent = start.length;
    if (key && blockIndent !== undefined && indent <= blockIndent) blockIndent = undefined;
    const opensBlock = blockIndent === undefined && CREDENTIAL_KEY.test(key ?? '');
    if (opensBlock) {
      blockIndent = indent;
      valueIndent = Infinity;
    }
    // A block can also be written on one line, below any key, or be defined elsewhere and named by an alias.
    if (blockIndent === undefined && !/^[{[]/.test(value)) return line;
    if (blockIndent === undefined && !MENTIONS_KEY.test(value)) return line;
    if (!key || (blockIndent !== undefined && indent > valueIndent))
      return start + hideValue(undefined, line.slice(indent).trim());
    valueIndent = value ? indent : Infinity;
    return line.slice(0, line.length - space.length - value.length) + (value && space + hideValue(key, value.trim()));
  };
  // A YAML alias can take its value from any other key, so all values are hidden.
  if (/(?::|-|\[|,)\s*\*[\w-]+\s*(?:$|[,\]}])/m.test(text) && /\s&[\w-]+/.test(text)) blockIndent = -1;
  return text.split('\n').map(redactLine).join('\n');
}

/** The text with the values that can be credentials hidden, line for line. Any other text is returned as it is. */
export function redactCredentials(text: string): string {
  if (!MENTIONS_KEY.test(text)) return text;
  if (/^\uFEFF?\s*\{/.test(text)) return redactJson(text);
  FRONTMATTER.lastIndex = 0;
  const [whole, opening = '', fields = ''] = FRONTMATTER.exec(text) ?? [];
  return whole && MENTIONS_KEY.test(fields) ? opening + redactYaml(fields) + text.slice(whole.length) : text;
}

/** The keys whose values say what loads, and hold no credential. */
const DESCRIPTIVE_KEY =
  /^"(?:\$schema|name|version|description|model|agents?|language|outputStyles?|claudeMd|claudeMdExcludes|autoMemoryDirectory|defaultMode|deny|additionalDirectories|skills|commands)"$/;

/**
 * Hides every value of a JSON file but small numbers and those of known keys. It is for a file that may be broken, in
 * which a credential can be below a mistyped key or in a comment.
 */
export function redactSettings(text: string): string {
  let key: string | undefined;
  let isInList = false;
  return redactJson(text).replace(JSON_TOKEN, (token: string, name?: string, colon?: string) => {
    if (token.startsWith('//')) return '// [hidden]';
    if (!colon && !/^[{}[\],]$/.test(token))
      return DESCRIPTIVE_KEY.test(key ?? '') || /^\d{1,5}$/.test(token) ? token : hideValue(key, token);
    if (token !== ',') isInList = token === '[';
    if (!isInList) key = name;
    return token;
  });
}

export function holdsCredentials(text: string): boolean {
  return redactCredentials(text) !== text;
}

/** Whether some lines of a file can hold credentials, when the rest of the file is not available. */
export function mayHoldCredentials(path: string, lines: string): boolean {
  return /\.json[c5]?$/i.test(path) || MENTIONS_KEY.test(lines);
}

/** Whether any string in a value of any depth holds credentials. */
export function includesCredentials(value: unknown): boolean {
  if (typeof value === 'string') return holdsCredentials(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(includesCredentials);
}
