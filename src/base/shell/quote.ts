export type UserShell = 'bash' | 'powershell';

/** Quotes a word for Bash. Use it for a workflow or for a line that briefed parses. Messages use `quoteForUser`. */
export function shellQuote(word: string): string {
  return /^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The shell that started briefed. Git Bash sets MSYSTEM. PowerShell sets PSModulePath, which Windows always has. */
export function userShell(
  env: Record<string, string | undefined> = process.env,
  platform: string = process.platform,
): UserShell {
  const isPowerShell = platform === 'win32' ? !env.MSYSTEM : Boolean(env.PSModulePath);
  return isPowerShell ? 'powershell' : 'bash';
}

/**
 * A name, a flag or a small whole number. PowerShell converts other numbers, such as 1kb, splits a flag at a dot or a
 * colon, and drops a bare `--` on the way through npm's script.
 */
const PLAIN_IN_POWERSHELL = /^(?:(?![.+]*\d)[\w./+][\w./\\:@+-]*|--?[a-z][a-z-]*|[1-9]\d{0,8})$/i;

/** PowerShell takes typographic quotation marks for plain ones. */
function powerShellQuote(word: string): string {
  return PLAIN_IN_POWERSHELL.test(word) ? word : `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}

/**
 * Quotes an argument of a command that the user is told to run. A leading `~/` stands for the home folder, as in every
 * path that briefed shows. The result depends on the machine, so it must not be committed or fingerprinted.
 */
export function quoteForUser(word: string, shell: UserShell = userShell()): string {
  const inHome = /^~[\\/](.+)/s.exec(word)?.[1];
  if (inHome === undefined) return shell === 'bash' ? shellQuote(word) : powerShellQuote(word);
  if (shell === 'bash') return `~/${shellQuote(inHome)}`;
  // On Windows, PowerShell hands a tilde to a program as it is.
  return `"$HOME/${inHome.replace(/[`$"\u201c-\u201e]/g, '`$&')}"`;
}

/** A line that runs `command` in a folder, and not at all if the folder is gone. PowerShell 5.1 has no `&&`. */
export function commandInFolder(folder: string, command: string, shell: UserShell = userShell()): string {
  const quoted = quoteForUser(folder, shell);
  return shell === 'bash' ? `cd ${quoted} && ${command}` : `cd -LiteralPath ${quoted} -ErrorAction Stop; ${command}`;
}
