import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identifyProject } from '../../../src/base/git/project-identity.js';
import { membershipsOf } from '../../../src/observe/sessions/transcripts/removed-checkouts.js';
import { fixture } from '../../support/fixture.js';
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

test('a removed worktree is left to the repository beside it that has its commits or its name', () => {
  const folder = fixture().cwd;
  const [shop] = ['shop', 'blog'].map((name) => {
    const repository = committed({ 'a.txt': name });
    if (name === 'blog') repository.git('branch', 'drafts');
    cpSync(repository.cwd, join(folder, name), { recursive: true });
    return repository;
  });
  const inShopAndBlog = (name, more = {}) => {
    const checkout = { root: join(folder, name), worktree: true, commits: ['0123abc'], ...more };
    return ['shop', 'blog'].flatMap((each) => membershipsOf([checkout], identifyProject(join(folder, each)), []));
  };

  expect(inShopAndBlog('review', { commits: [shop.git('rev-parse', 'HEAD')] })).toEqual(['certain', 'none']);
  expect(inShopAndBlog('blog-review', { commits: [shop.git('rev-parse', 'HEAD')] })).toEqual(['certain', 'none']);
  expect(inShopAndBlog('shop-review')).toEqual(['possible', 'none']);
  expect(inShopAndBlog('shop.worktrees/review')).toEqual(['possible', 'none']);
  expect(inShopAndBlog('review')).toEqual(['possible', 'possible']);
  expect(inShopAndBlog('shop-blog')).toEqual(['possible', 'possible']);
  expect(inShopAndBlog('shop-review', { branch: 'drafts' })).toEqual(['possible', 'possible']);
  expect(inShopAndBlog('shop-review', { commits: [] })).toEqual(['possible', 'possible']);
});
