/**
 * The text of a file that the user may have saved with `>`. Windows PowerShell 5.1 writes such a file as UTF-16, after
 * it has decoded the program's output in the console's code page, which garbles every character outside ASCII.
 */
export function decodeSavedOutput(bytes: Buffer): string {
  if (bytes[0] !== 0xff || bytes[1] !== 0xfe) return bytes.toString('utf8');
  // Of all that briefed prints for saving, only the dash before a checkpoint's signature is outside ASCII.
  return bytes.toString('utf16le', 2).replace(/^[\u0080-\uffff?][^b\r\n]{0,3}(?=briefed\/[0-9a-f]+ \S+\r?$)/gm, '— ');
}
