import { expect, test } from 'vitest';
import { identifyProject } from '../../../src/base/git/project-identity.js';
import { membershipsOf } from '../../../src/observe/sessions/transcripts/removed-checkouts.js';
import { committed } from '../../support/history.js';
import { needs } from '../../support/needs.js';

needs('git');

test('a removed checkout whose commits the repository lacks is possible unless something rules it out', () => {
  const own = committed({ 'a.txt': 'Own.' });
  const other = committed({ 'a.txt': 'Other.' });
  own.git('remote', 'add', 'origin', 'https://example.com/acme/shop');
  own.git('branch', 'topic');
  const membershipOf = (checkout) => {
    const dropped = { root: '/gone/elsewhere', commits: ['0123abc'], ...checkout };
    return membershipsOf([dropped], identifyProject(own.cwd), [other.cwd, '/gone'])[0];
  };
  const ofOther = { worktree: true, commits: [other.git('rev-parse', 'HEAD')] };

  expect(membershipOf({ worktree: true })).toBe('possible');
  expect(membershipOf({ root: '/gone/Shop-review' })).toBe('possible');
  expect(membershipOf({ branch: 'topic' })).toBe('possible');
  expect(membershipOf({ root: '/gone/workshop', branch: 'other' })).toBe('none');
  expect(membershipOf(ofOther)).toBe('none');
  other.git('remote', 'add', 'origin', 'https://example.com/acme/shop');
  expect(membershipOf(ofOther)).toBe('certain');
});
