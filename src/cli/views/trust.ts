import type { Policy } from '../../base/config/policy.js';
import type { TrustedSigner } from '../../prove/approval/trust-folder.js';
import type { GateInForce } from '../installed-gate.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';

export interface TrustListing {
  signersPath: string;
  /** The path of the user's own signers file, when it is ignored because managed signers replace it. */
  voidList?: string;
  signers: TrustedSigner[];
  revoked: string[];
  /** By fingerprint, the time before which a revoked key's signatures stay valid. */
  revokedSince: Record<string, string>;
  retired: { sha256: string; since: string }[];
  policy: Policy;
  outOfScope?: string[];
  /** `policy.gate` is only the least strict mode that an installed gate may run in. */
  gate?: GateInForce;
}

function signerLines({ name, fingerprint, namespaces, expires, state }: TrustedSigner, screen: Screen): string[] {
  const projects = namespaces.map((each) => each.replace(/^briefed:/, '')).join(', ');
  const terms = `for ${projects === '*' ? 'everything' : projects}${expires ? `, until ${expires}` : ''}`;
  return [
    ...paragraph(screen, state === 'trusted' ? name : `${name} (${state})`, 2, state === 'trusted' ? undefined : 'red'),
    ...[fingerprint ?? 'Its key is damaged.', terms].flatMap((line) => paragraph(screen, line, 4, 'dim')),
  ];
}

function gateSentence({ mode, settings, installed }: GateInForce, policy: Policy, screen: Screen): string {
  if (!settings) {
    const least = policy.gate === 'warn' ? '' : ` One that is installed runs at least as ${policy.gate}.`;
    return `No gate runs for sessions in this folder.${least}`;
  }
  const cause =
    mode === installed ? '' : ` It acts as ${mode}, because of a policy or because it runs without the mod.`;
  return `The gate is installed as ${installed} in ${screen.showPath(settings)}.${cause}`;
}

/** After a change, only its `outcome` is shown. Otherwise all the lists are. */
export function trustView(listing: TrustListing, outcome: string | undefined, screen: Screen): string[] {
  const { signersPath, voidList, signers, revoked, revokedSince, retired, policy, outOfScope = [], gate } = listing;
  const ignored =
    voidList && `Only the managed signers count on this machine, so those in ${screen.showPath(voidList)} do not.`;
  const warning = paragraph(screen, ignored ?? '', 0, 'yellow');
  if (outcome) return sections(paragraph(screen, outcome), warning);
  const list = (title: string, items: string[]): string[] =>
    items.length > 0 ? [screen.paint('bold', title), ...items.flatMap((item) => paragraph(screen, item, 2))] : [];
  const signerSection = [
    ...paragraph(screen, `Signers, from ${screen.showPath(signersPath)}`, 0, 'bold'),
    ...signers.flatMap((signer) => signerLines(signer, screen)),
  ];
  const retirements = retired.map(({ sha256, since }) => `${sha256} from ${since}`);
  const settings = Object.entries({ ...policy, gate: gate?.mode }).map(([key, value]) => `${key}=${value}`);
  return sections(
    signers.length > 0 ? signerSection : ['No signer is trusted here. Add one: briefed trust PUBKEY'],
    warning,
    list(
      'Revoked keys',
      revoked.map((key) => (revokedSince[key] ? `${key} since ${revokedSince[key]}` : key)),
    ),
    list('Retired manifests', retirements),
    list('Policy', [settings.join(' '), ...(gate ? [gateSentence(gate, policy, screen)] : [])]),
    list('Projects out of scope', outOfScope),
  );
}
