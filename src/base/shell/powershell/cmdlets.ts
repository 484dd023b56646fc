// The names, aliases and parameters of PowerShell's own cmdlets. A slow test compares them with a real PowerShell.

/** Each field lists parameters, separated by spaces. A `|` precedes each alias of a parameter. */
export interface Signature {
  /** The parameters that take the arguments without a name, in order. With `...`, the last takes all that remain. */
  positional?: string;
  valued?: string;
  switches?: string;
  /** The parameters that the file system adds. An abbreviation means one of them only if it fits no other. */
  dynamic?: Signature;
}

export const COMMON_PARAMETERS: Signature = {
  valued:
    'ErrorAction|ea WarningAction|wa InformationAction|infa ProgressAction|proga ErrorVariable|ev WarningVariable|wv ' +
    'InformationVariable|iv OutVariable|ov OutBuffer|ob PipelineVariable|pv',
  switches: 'Verbose|vb Debug|db WhatIf|wi Confirm|cf',
};

const LITERAL_PATH = 'LiteralPath|PSPath|LP';
const PATHS = `Path ${LITERAL_PATH}`;
const ITEMS = `${PATHS} Filter Include Exclude Credential`;
const OVERWRITE = 'Force NoClobber|NoOverwrite';
const WRITE_CONTENT: Signature = {
  positional: 'Path Value',
  valued: `${ITEMS} Value`,
  switches: 'PassThru Force',
  dynamic: { valued: 'Encoding', switches: 'NoNewline AsByteStream' },
};
const CHANGE_LOCATION: Signature = { positional: 'Path', valued: `${PATHS} StackName`, switches: 'PassThru' };
const WEB_VALUED =
  'Uri HttpVersion WebSession SessionVariable|SV Authentication Credential CertificateThumbprint Certificate ' +
  'SslProtocol Token UserAgent ConnectionTimeoutSeconds|TimeoutSec OperationTimeoutSeconds Headers MaximumRedirection ' +
  'MaximumRetryCount RetryIntervalSec Method CustomMethod|CM UnixSocket Proxy ProxyCredential Body Form ContentType ' +
  'TransferEncoding InFile OutFile';
const WEB_SWITCHES =
  'UseBasicParsing AllowUnencryptedAuthentication UseDefaultCredentials SkipCertificateCheck DisableKeepAlive ' +
  'SkipHeaderValidation AllowInsecureRedirect PreserveAuthorizationOnRedirect PreserveHttpMethodOnRedirect NoProxy ' +
  'ProxyUseDefaultCredentials PassThru Resume SkipHttpErrorCheck';

export const SIGNATURES: Record<string, Signature> = {
  'Add-Content': WRITE_CONTENT,
  'Set-Content': WRITE_CONTENT,
  'Clear-Content': { positional: 'Path', valued: ITEMS, switches: 'Force' },
  'Get-Content': {
    positional: 'Path',
    valued: `${ITEMS} ReadCount TotalCount|First|Head Tail|Last`,
    switches: 'Force',
    dynamic: { valued: 'Delimiter Encoding', switches: 'Wait Raw AsByteStream' },
  },
  'Select-String': {
    positional: 'Pattern Path',
    valued: `${PATHS} Culture InputObject Pattern Include Exclude Encoding Context`,
    switches: 'Raw SimpleMatch CaseSensitive Quiet List NoEmphasis NotMatch AllMatches',
  },
  'Out-File': {
    positional: 'FilePath Encoding',
    valued: `FilePath|Path ${LITERAL_PATH} Encoding Width InputObject`,
    switches: `Append ${OVERWRITE} NoNewline`,
  },
  'Tee-Object': {
    positional: 'FilePath',
    valued: `FilePath|Path ${LITERAL_PATH} InputObject Encoding Variable`,
    switches: 'Append',
  },
  'New-Item': { positional: 'Path', valued: 'Path Name ItemType|Type Value|Target Credential', switches: 'Force' },
  'Remove-Item': { positional: 'Path', valued: ITEMS, switches: 'Recurse Force' },
  'Copy-Item': {
    positional: 'Path Destination',
    valued: `${ITEMS} Destination`,
    switches: 'Container Force Recurse PassThru',
    dynamic: { valued: 'FromSession ToSession' },
  },
  'Move-Item': { positional: 'Path Destination', valued: `${ITEMS} Destination`, switches: 'Force PassThru' },
  'Rename-Item': { positional: 'Path NewName', valued: `${PATHS} NewName Credential`, switches: 'Force PassThru' },
  'Get-Item': { positional: 'Path', valued: ITEMS, switches: 'Force' },
  'Get-ChildItem': {
    positional: 'Path Filter',
    valued: `${PATHS} Filter Include Exclude Depth`,
    switches: 'Recurse|s|r Force Name',
    dynamic: { valued: 'Attributes', switches: 'FollowSymlink Directory|ad File|af Hidden|ah|h ReadOnly|ar System|as' },
  },
  'Set-Location': CHANGE_LOCATION,
  'Push-Location': CHANGE_LOCATION,
  'Pop-Location': { valued: 'StackName', switches: 'PassThru' },
  'Join-Path': {
    positional: 'Path ChildPath AdditionalChildPath...',
    valued: 'Path|PSPath ChildPath AdditionalChildPath Credential',
    switches: 'Resolve',
  },
  'Split-Path': {
    positional: 'Path',
    valued: `${PATHS} Credential`,
    switches: 'Qualifier NoQualifier Parent Leaf LeafBase Extension Resolve IsAbsolute',
  },
  'Resolve-Path': { positional: 'Path', valued: `${PATHS} RelativeBasePath Credential`, switches: 'Relative Force' },
  'Convert-Path': { positional: 'Path', valued: PATHS, switches: 'Force' },
  'Export-Csv': {
    positional: 'Path Delimiter',
    valued: `${PATHS} InputObject Encoding Delimiter QuoteFields|QF UseQuotes|UQ`,
    switches: `${OVERWRITE} Append UseCulture IncludeTypeInformation|ITI NoTypeInformation|NTI NoHeader`,
  },
  'Export-Clixml': { positional: 'Path', valued: `${PATHS} Depth InputObject Encoding`, switches: OVERWRITE },
  'Export-Alias': {
    positional: 'Path Name',
    valued: `${PATHS} Name As Description Scope`,
    switches: `${OVERWRITE} PassThru Append`,
  },
  'Export-FormatData': {
    valued: `Path|FilePath ${LITERAL_PATH} InputObject`,
    switches: `${OVERWRITE} IncludeScriptBlock`,
  },
  'Start-Transcript': {
    positional: 'Path',
    valued: `${PATHS} OutputDirectory`,
    switches: `${OVERWRITE} Append IncludeInvocationHeader UseMinimalHeader`,
  },
  'Invoke-WebRequest': { positional: 'Uri', valued: WEB_VALUED, switches: WEB_SWITCHES },
  'Invoke-RestMethod': {
    positional: 'Uri',
    valued: `${WEB_VALUED} MaximumFollowRelLink|ML ResponseHeadersVariable|RHV StatusCodeVariable`,
    switches: `${WEB_SWITCHES} FollowRelLink|FL`,
  },
  'Expand-Archive': {
    positional: 'Path DestinationPath',
    valued: 'Path LiteralPath|PSPath DestinationPath',
    switches: 'Force PassThru',
  },
  'Compress-Archive': {
    positional: 'Path DestinationPath',
    valued: 'Path LiteralPath|PSPath DestinationPath CompressionLevel',
    switches: 'Update Force PassThru',
  },
  'Invoke-Expression': { positional: 'Command', valued: 'Command' },
  'Start-Process': {
    positional: 'FilePath ArgumentList',
    valued:
      'FilePath|PSPath|Path ArgumentList|Args Credential|RunAs WorkingDirectory RedirectStandardError|RSE ' +
      'RedirectStandardInput|RSI RedirectStandardOutput|RSO Verb WindowStyle Environment',
    switches: 'LoadUserProfile|Lup NoNewWindow|nnw PassThru Wait UseNewEnvironment',
  },
  'Stop-Process': { positional: 'Id', valued: 'Name|ProcessName Id InputObject', switches: 'PassThru Force' },
  'ForEach-Object': {
    positional: 'Process...',
    valued:
      'InputObject Begin Process End RemainingScripts MemberName ArgumentList|Args Parallel ThrottleLimit TimeoutSeconds',
    switches: 'AsJob UseNewRunspace',
  },
  'Write-Output': { positional: 'InputObject...', valued: 'InputObject', switches: 'NoEnumerate' },
  'Set-Variable': {
    positional: 'Name Value',
    valued: 'Name Value Include Exclude Description Option Visibility Scope',
    switches: 'Force PassThru Append',
  },
  'Set-Alias': { positional: 'Name Value', valued: 'Name Value Description Option Scope', switches: 'PassThru Force' },
  'New-Alias': { positional: 'Name Value', valued: 'Name Value Description Option Scope', switches: 'PassThru Force' },
};

/** Further cmdlets that change no file themselves. The script blocks that they are given are followed. */
export const READ_ONLY_CMDLETS = (
  'Clear-Host Compare-Object ConvertFrom-Csv ConvertFrom-Json ConvertFrom-StringData ConvertTo-Csv ConvertTo-Html ' +
  'ConvertTo-Json Format-Custom Format-Hex Format-List Format-Table Format-Wide Get-Alias Get-Command Get-Date ' +
  'Get-FileHash Get-Help Get-History Get-Host Get-ItemProperty Get-ItemPropertyValue Get-Job Get-Location Get-Member ' +
  'Get-Module Get-PSDrive Get-Process Get-Random Get-Unique Get-Variable Group-Object Import-Clixml Import-Csv ' +
  'Join-String Measure-Command Measure-Object New-Guid New-TimeSpan Out-Host Out-Null Out-String Receive-Job ' +
  'Select-Object Select-Xml Set-StrictMode Sort-Object Start-Sleep Test-Connection Test-Json Test-Path Wait-Job ' +
  'Wait-Process Where-Object Write-Debug Write-Error Write-Host Write-Information Write-Progress Write-Verbose ' +
  'Write-Warning'
).split(' ');

/** The aliases of every platform, by cmdlet. */
export const ALIASES: Record<string, string> = {
  'Clear-Content': 'clc',
  'Clear-Host': 'cls',
  'Clear-Item': 'cli',
  'Convert-Path': 'cvpa',
  'Copy-Item': 'copy cpi',
  'Export-Alias': 'epal',
  'Export-Csv': 'epcsv',
  'ForEach-Object': '% foreach',
  'Format-Custom': 'fc',
  'Format-Hex': 'fhx',
  'Format-List': 'fl',
  'Format-Table': 'ft',
  'Format-Wide': 'fw',
  'Get-Alias': 'gal',
  'Get-ChildItem': 'dir gci',
  'Get-Command': 'gcm',
  'Get-Content': 'gc type',
  'Get-History': 'ghy h history',
  'Get-Item': 'gi',
  'Get-ItemProperty': 'gp',
  'Get-ItemPropertyValue': 'gpv',
  'Get-Job': 'gjb',
  'Get-Location': 'gl pwd',
  'Get-Member': 'gm',
  'Get-Module': 'gmo',
  'Get-PSDrive': 'gdr',
  'Get-Process': 'gps',
  'Get-Unique': 'gu',
  'Get-Variable': 'gv',
  'Group-Object': 'group',
  'Import-Csv': 'ipcsv',
  'Import-Module': 'ipmo',
  'Invoke-Command': 'icm',
  'Invoke-Expression': 'iex',
  'Invoke-Item': 'ii',
  'Invoke-RestMethod': 'irm',
  'Invoke-WebRequest': 'iwr',
  'Measure-Object': 'measure',
  'Move-Item': 'mi move',
  'New-Alias': 'nal',
  'New-Item': 'ni',
  'Out-Host': 'oh',
  'Pop-Location': 'popd',
  'Push-Location': 'pushd',
  'Receive-Job': 'rcjb',
  'Remove-Item': 'del erase rd ri',
  'Remove-ItemProperty': 'rp',
  'Rename-Item': 'ren rni',
  'Resolve-Path': 'rvpa',
  'Select-Object': 'select',
  'Select-String': 'sls',
  'Set-Alias': 'sal',
  'Set-Item': 'si',
  'Set-ItemProperty': 'sp',
  'Set-Location': 'cd chdir sl',
  'Set-Variable': 'set sv',
  'Start-Job': 'sajb',
  'Start-Process': 'saps',
  'Stop-Process': 'spps',
  'Wait-Job': 'wjb',
  'Where-Object': '? where',
  'Write-Output': 'echo',
};

/** On Linux and macOS, these names run programs. Only Windows PowerShell 5.1 has `sc`, `curl` and `wget`. */
export const WINDOWS_ALIASES: Record<string, string> = {
  'Add-Content': 'ac',
  'Clear-Host': 'clear',
  'Compare-Object': 'compare diff',
  'Copy-Item': 'cp',
  'Get-ChildItem': 'ls',
  'Get-Content': 'cat',
  'Get-Process': 'ps',
  'Invoke-WebRequest': 'curl wget',
  'Move-Item': 'mv',
  'Remove-Item': 'rm rmdir',
  'Set-Content': 'sc',
  'Sort-Object': 'sort',
  'Start-Process': 'start',
  'Start-Sleep': 'sleep',
  'Stop-Process': 'kill',
  'Tee-Object': 'tee',
  'Write-Output': 'write',
};

function byLowerCaseName(aliases: Record<string, string>, others: string[] = []): Map<string, string> {
  const names = new Map([...others, ...Object.keys(aliases)].map((name) => [name.toLowerCase(), name]));
  for (const [name, list] of Object.entries(aliases)) for (const alias of list.split(' ')) names.set(alias, name);
  return names;
}

const NAMES = byLowerCaseName(ALIASES, [...Object.keys(SIGNATURES), ...READ_ONLY_CMDLETS]);
const WINDOWS_NAMES = byLowerCaseName(WINDOWS_ALIASES);
const SERVICE_CONTROL_VERB = /^(?:query(?:ex)?|qc|start|stop|create|delete|config|\\\\.*)$/i;
const WEB_REQUEST_PARAMETER = /^-(?:uri|outf|useb|method|headers|body)/i;

/** The full name of the known cmdlet that a command runs. `args` tell 5.1's aliases from the programs that 7 runs. */
export function cmdletNamed(written: string, args: string[], isWindows: boolean): string | undefined {
  const name = written.toLowerCase().replace(/^microsoft\.powershell\.\w+\\/, '');
  if (name === 'sc' && SERVICE_CONTROL_VERB.test(args[0] ?? '')) return undefined;
  if ((name === 'curl' || name === 'wget') && !args.some((text) => WEB_REQUEST_PARAMETER.test(text))) return undefined;
  return NAMES.get(name) ?? (isWindows ? WINDOWS_NAMES.get(name) : undefined);
}
