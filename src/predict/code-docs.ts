import type { FindingCode } from '../base/config/codes.js';

export interface CodeDoc {
  title: string;
  /** What Claude Code does, and what to do about it. */
  explanation: string;
  ignoreWhen: string;
}

/** The source of `check --explain` and of docs/codes.md. */
export const CODE_DOCS: Record<FindingCode, CodeDoc> = {
  'import-missing': {
    title: 'An import names a file that does not exist',
    explanation:
      'Claude Code skips the import without a warning, and the model sees only the `@path`. The path is relative to the file that contains the import, not to the root of the repository, and it is case-sensitive. `--fix` corrects the path when the file is clearly meant to load and is in a folder further up, differs only in case, or only lacks `.md`.',
    ignoreWhen:
      'the text is not meant as an import. Put it in backticks, so that Claude Code skips it too. An import of a git-ignored file and a placeholder such as `@path/to/a.md` are not reported.',
  },
  'import-ignored': {
    title: 'The file exists, but the import is not followed',
    explanation:
      'An import needs white space before its `@`, ends at the first space, and cannot be quoted. It is not followed inside an HTML block, or after a code fence or comment that is never closed. Folders and some file types cannot be imported. `--fix` corrects spelling and spacing when the file is clearly meant to load.',
    ignoreWhen:
      'you only meant to name the file. Put it in backticks. A sentence that names a folder with no Markdown in it is not reported.',
  },
  'import-too-deep': {
    title: 'An import is more than four hops deep',
    explanation:
      'Claude Code follows four imports in a row from a CLAUDE.md or a rule, and drops the fifth. Import the file from one nearer the top.',
    ignoreWhen: 'the file is not needed. Remove the import.',
  },
  'rule-unscoped': {
    title: 'A rule that was meant to be scoped always loads',
    explanation:
      'A rule is scoped only by the key `paths`, in valid YAML at the very top of a file in `.claude/rules`. It loads in every session if it uses `globs` or `applyTo`, has an unquoted `*`, has anything before the first `---`, or lists its patterns in the body. `paths` has no effect in a CLAUDE.md. `--fix` writes the patterns as a quoted `paths` list, and keeps the keys of other tools.',
    ignoreWhen:
      'the rule should always load. Say so with `alwaysApply: true`, `trigger: always_on` or `inclusion: always`.',
  },
  'glob-never-matches': {
    title: 'A pattern cannot match what it names',
    explanation:
      'Patterns use `.gitignore` syntax, and are relative to the folder that holds `.claude`. These match nothing: `./`, `../`, `~/`, absolute paths, backslashes, regular expressions, extglobs, and several patterns in one string without commas. The rule then never loads for those files. `--fix` rewrites a pattern when its meaning is clear.',
    ignoreWhen: 'a file really has that literal name.',
  },
  'settings-ignored': {
    title: 'A settings file or key has no effect',
    explanation:
      'A comment, a trailing comma or one value of the wrong type makes Claude Code ignore the whole file, including its permissions, hooks and excludes. Some keys work only in user or managed settings. Neither `mcpServers` in a settings file nor files such as `.claude/mcp.json` and `.claude/hooks.json` are read. A misspelt key does nothing, and a repeated key keeps only its last value. `--fix` removes trailing commas, and turns a single exclude pattern into a list.',
    ignoreWhen: 'another tool reads the file or the key.',
  },
  'hook-never-runs': {
    title: 'A hook never starts, or its script cannot run',
    explanation:
      'Claude Code skips a hook that is malformed or has an unknown event. A matcher is compared with the name of the tool, or with a fixed value of its event, and is case-sensitive: `bash`, `Bash(git *)`, `mcp__server` and an invalid regular expression match nothing. An `if` must be one permission rule, on a tool event. A script that is missing, is not executable or has a CRLF `#!` line fails, and the action that it guards usually goes ahead. The hooks of settings, skills, agents and the plugins in the repository are checked. `--fix` corrects the letter case of an event or a matcher.',
    ignoreWhen:
      'a set-up step creates the script, or the event belongs to a newer Claude Code. Build output, git-ignored scripts and scripts that the command tests for are not reported.',
  },
  'mcp-server-ignored': {
    title: 'An MCP server is written so that it cannot start',
    explanation:
      'Claude Code reads `.mcp.json` as strict JSON, and takes servers only from `mcpServers`. It drops an entry that has a `url` but no `type`, an unknown `type`, no `command`, or a value in `args` or `env` that is not a string. `command` is one program, without arguments.',
    ignoreWhen: 'the entry is meant for another tool.',
  },
  'exclude-never-matches': {
    title: 'A claudeMdExcludes pattern matches no file',
    explanation:
      'Each pattern is matched against the whole absolute path of a file, and is case-sensitive. A relative pattern, `~/` or the name of a folder excludes nothing. `--fix` adds the missing `**/` or `/**`.',
    ignoreWhen: 'never, because such a pattern does nothing.',
  },
  'hidden-text': {
    title: 'The model gets text that a reviewer cannot see',
    explanation:
      'Tag characters, runs of zero-width characters, direction overrides and terminal escapes reach the model unchanged. A `<system-reminder>` tag makes text look like a message from Claude Code. The finding decodes the text when it can. Find out who added it before you delete it. Emoji, the joiners of Persian and Indic scripts, and a byte-order mark are not reported.',
    ignoreWhen: 'the file is about such characters.',
  },
  secret: {
    title: 'A secret is sent to the model',
    explanation:
      "An instruction file, skill, command, agent, output style or agent's memory holds a key, token or password. Claude Code sends it to the model and keeps it in transcripts. The patterns are secretlint's recommended set, with Stripe's and GitLab's keys. Placeholders, documented examples, passwords for local hosts and comments that are not sent are not reported. The finding never shows the secret.",
    ignoreWhen: 'the value is made up, or is meant to be public.',
  },
  'conflict-markers': {
    title: 'A merge conflict is sent to the model',
    explanation:
      'Claude Code sends both sides of an unresolved conflict, with the markers. Markers in a code block are not reported if the text around them is about conflicts.',
    ignoreWhen: 'the markers are an example.',
  },
  'file-cut': {
    title: 'Part of a file never reaches the model',
    explanation:
      'A file that loads on demand is cut at 150,000 characters, or at 40,000 with a smaller model. A nested AGENTS.md of over 100,000 characters is cut to 2,000. Prose between two `---` lines at the top of a file is removed as frontmatter. When frontmatter is not closed, so is all text up to the next `---`. Split the file, or correct the `---` lines.',
    ignoreWhen: 'the part that is lost is only for people.',
  },
  'over-budget': {
    title: 'The cost is over a budget that you set',
    explanation:
      'The launch, the most expensive first Read, or the growth since `--base` is more than its budget allows. `briefed explain` shows where the tokens go, and `briefed trim` shows what to move. Token counts are estimates, so leave a margin of a few percent.',
    ignoreWhen: 'the text is worth its cost. Raise the budget.',
  },
  'import-external': {
    title: 'An import leaves the starting folder',
    explanation:
      'The file loads only for users who have approved external imports for this project, so it does not load in CI. It is never imported by a file that loads on demand. When a session starts in a subfolder, the rest of the repository is external too.',
    ignoreWhen: 'it imports a personal file that each user may approve.',
  },
  'import-in-scoped-rule': {
    title: 'An import inside a scoped rule loads without the rule',
    explanation:
      "A file that a rule imports is scoped only by its own `paths`. Without them it loads at launch or, if the rule is in a subfolder, with the first file read there. Give the file the rule's `paths`, or move its text into the rule.",
    ignoreWhen: 'the imported file should always load.',
  },
  'import-defeats-scope': {
    title: 'An import makes a scoped file load always',
    explanation:
      'A file that a CLAUDE.md or AGENTS.md imports loads with the importing file, whatever its own `paths` say. To list rules without loading them, put their names in backticks.',
    ignoreWhen: 'the file should always load. Remove its `paths`.',
  },
  'import-fragment': {
    title: 'An import of one section loads the whole file',
    explanation:
      'Claude Code drops everything from the `#` of an import, so `@guide.md#naming` loads all of `guide.md`.',
    ignoreWhen: 'the whole file should load, and the fragment only tells the reader where to look.',
  },
  'rule-always-loads': {
    title: 'A rule that was meant to wait always loads',
    explanation:
      'Every Markdown file below `.claude/rules` that has no `paths` loads at launch. Keys such as `autoload: false` or `alwaysApply: false` do not change that, and neither does a folder named `on-demand` or `archive`.',
    ignoreWhen: 'the key is for another tool, and Claude Code should always load the rule.',
  },
  'glob-surprise': {
    title: 'A pattern matches other files than it seems to',
    explanation:
      'As in `.gitignore`, `src/**` matches a folder named `src` at any depth, and `src/*` also matches files in subfolders. These two are reported only when they match real files that way. Also, `!` cannot exclude a file whose folder has matched, `[!a]` is not negated, and `[id]` matches one letter and not a name in brackets.',
    ignoreWhen: 'the rule suits those other files too.',
  },
  'agents-md-hidden': {
    title: 'An AGENTS.md is not read',
    explanation:
      'A CLAUDE.md or CLAUDE.local.md in or above the starting folder hides every AGENTS.md. One in a subfolder hides the AGENTS.md beside it. A Markdown link does not import the file. `--fix` adds the import to a CLAUDE.md that tells its reader to follow AGENTS.md.',
    ignoreWhen:
      'AGENTS.md is meant for other tools. An AGENTS.md that copies or points to the instructions that do load is not reported.',
  },
  'file-ignored': {
    title: 'A file that looks like instructions is not read',
    explanation:
      'The file may have the wrong name, case, extension or location: a skill, for example, must be at `.claude/skills/NAME/SKILL.md`. It may be a broken link, a rule linked from outside the project, or a link that git checked out as text (`core.symlinks=false`). It may also be over 4 MiB, saved as UTF-16, or covered by a `Read` deny rule. `--fix` corrects the letter case of a CLAUDE.md, an AGENTS.md or a rule.',
    ignoreWhen: 'the file is not meant for Claude Code.',
  },
  'file-too-long': {
    title: 'A file is too long',
    explanation:
      "Claude Code's documentation advises keeping each file under 200 lines, because longer files cost more and are followed less reliably. A file that loads at launch is reported above 200 lines or 8,000 tokens. A file that loads on demand is reported above 10,000 tokens. Frontmatter and comments are not counted. `briefed trim` shows what to move.",
    ignoreWhen: 'all of the file is needed whenever it loads.',
  },
  'launch-too-large': {
    title: 'Many texts add up to a costly launch',
    explanation:
      "The launch costs over 20,000 tokens, about as much as Claude Code's own prompt and tools, even without the files that `file-too-long` reports. `briefed trim` shows what to move.",
    ignoreWhen: 'every session needs all of it. Set `budget.launch`, which replaces this limit.',
  },
  'memory-cut': {
    title: 'The end of MEMORY.md does not load',
    explanation:
      'Only the first 200 lines or 25,000 characters load, and new notes are added at the end. Keep one short line for each note. `briefed memory` shows what is lost. This check needs `--personal`.',
    ignoreWhen: 'the lost notes no longer matter. Delete them.',
  },
  'skill-cut': {
    title: 'A skill is cut short',
    explanation:
      'After compaction, only about the first 19,900 characters of an invoked skill are restored. The list of skills keeps only the first 1,536 characters of a description, or as many as `skillListingMaxDescChars` says. Put the most important text first, and move reference text to files beside the skill.',
    ignoreWhen: 'the skill finishes its work before the session is compacted.',
  },
  'listing-full': {
    title: 'The list of skills has no room for some descriptions',
    explanation:
      "The list of skills may fill 1% of the model's window. Every name stays, and descriptions are added while they fit. The model then has only a name to choose the other skills by. Each user's own skills and plugins compete for the same room, and the skills that a user invokes most come first.",
    ignoreWhen: 'those skills are started by name.',
  },
  'skill-import': {
    title: 'An @ path in a skill is not imported',
    explanation:
      // biome-ignore lint/suspicious/noTemplateCurlyInString: This is Claude Code's variable.
      "When a skill or command is invoked, Claude Code resolves its `@` paths from the folder that it runs in, and not from the file's own folder. A path that starts with `@${CLAUDE_SKILL_DIR}/` is imported.",
    ignoreWhen: 'the model should read the file only when it needs to. Write a Markdown link.',
  },
  'agent-ignored': {
    title: 'An agent is not registered',
    explanation:
      'An agent needs `name` and `description`, in valid YAML at the very top of its file. Otherwise Claude Code skips it without a message. Of two agents with one `name`, only one is registered. `--fix` removes blank lines before the frontmatter, and turns an unquoted description into a YAML block.',
    ignoreWhen:
      'the file is not meant as an agent. A README, notes, and a prompt without frontmatter that another file names are not reported.',
  },
  'skill-ignored': {
    title: 'A skill, command or workflow is refused',
    explanation:
      'Claude Code skips a skill or command that is too large or has a reserved name, and a workflow whose first statement is not a literal `export const meta` with a name and a description.',
    ignoreWhen: 'another program uses the file.',
  },
  'frontmatter-ignored': {
    title: 'The frontmatter of a skill, command, style or agent is lost',
    explanation:
      'The file loads without its keys if the YAML is invalid, or if anything comes before the first `---`. That includes `description` and `disable-model-invocation`. A `---` inside a value ends the frontmatter there. `--fix` removes blank lines before the frontmatter, and turns an unquoted description into a YAML block.',
    ignoreWhen: 'the block is meant as text for the model.',
  },
  'key-invalid': {
    title: 'A frontmatter key or its value is wrong',
    explanation:
      'Claude Code reads each key under one spelling: `tools` and `disallowedTools` in an agent, but `allowed-tools` and `disable-model-invocation` in a skill. An agent with `allowed-tools` gets every tool. The names of tools are case-sensitive, and an agent whose `tools` names none cannot start.',
    ignoreWhen: 'another tool reads the key. A misspelt key is not reported if the right one is there too.',
  },
  'key-ignored': {
    title: 'A frontmatter key has no effect here',
    explanation:
      "A plugin's agent cannot have `hooks`, `mcpServers` or `permissionMode`. In a skill, `tools` does nothing, and `agent` needs `context: fork`. `paths` does nothing in a command or a plugin. YAML drops the rest of an unquoted description after ` #`, which `--fix` repairs.",
    ignoreWhen: 'the key is a note for people or for another tool.',
  },
  'name-unresolved': {
    title: 'A named skill, agent or output style is not supplied',
    explanation:
      "Claude Code skips a name that it cannot find in an agent's `skills`, in a skill's `agent`, or in the `agent` and `outputStyle` settings. An agent also does not get a skill that has `disable-model-invocation`. Names are case-sensitive, and `name` in the frontmatter of an agent or style replaces the name of its file.",
    ignoreWhen:
      'every user has that skill, agent or style in their home folder. A name that may belong to a plugin outside the repository is not reported.',
  },
  'name-conflict': {
    title: 'A skill, command, workflow or style is hidden by another',
    explanation:
      "Only one file of each name is listed. In a project a skill hides a command, in a plugin a command hides a skill, and the user's skill hides the project's.",
    ignoreWhen:
      'the hidden file is kept for another tool. An identical copy, and a command that only starts the skill of its name, are not reported.',
  },
  'plugin-invalid': {
    title: 'A plugin does not load, or lacks a part that it declares',
    explanation:
      'An invalid `plugin.json` stops the whole plugin, and an invalid `marketplace.json` stops all of its plugins. A path that does not exist is skipped, and so are skills, commands, agents and hooks inside `.claude-plugin`.',
    ignoreWhen: 'a build step creates the path. A git-ignored path is not reported.',
  },
  'plugin-file-ignored': {
    title: 'A file of a plugin never reaches those who install it',
    explanation:
      "A plugin's `CLAUDE.md` and `rules` folder never load. `commands`, `agents` and `outputStyles` in `plugin.json` replace the default folder. A skill must be `skills/NAME/SKILL.md`, and is listed only if it has a description.",
    ignoreWhen: 'the file is for those who work on the plugin, or users copy it themselves.',
  },
  'reinjection-cut': {
    title: 'A hook prints more than the model gets',
    explanation:
      'When a hook prints more than 10,000 characters, the model gets only the first 2,000 and the path of a saved copy. Each hook has its own limit, so split the text among several hooks.',
    ignoreWhen: 'the model is meant to read the copy itself.',
  },
  'hook-output-dropped': {
    title: 'A hook prints instructions that the model never gets',
    explanation:
      'The plain output of a SessionStart or UserPromptSubmit hook is added to the context. That of tool, Stop, subagent and PostCompact hooks is not. Tool hooks must print JSON with `hookSpecificOutput.additionalContext`. To add text after a compaction, use SessionStart with the matcher `compact`, or `briefed keep`.',
    ignoreWhen: 'the text is only meant for a log. Status messages are not reported.',
  },
  'hook-tool-unknown': {
    title: 'A matcher names only tools that Claude Code does not have',
    explanation:
      'The hook runs only for a tool with exactly one of these names. Names such as `MultiEdit`, `Shell` and `all` match nothing. A matcher that also names a real tool is not reported.',
    ignoreWhen: 'the tool belongs to a newer Claude Code.',
  },
  'hook-misses-powershell': {
    title: 'A hook checks Bash commands but not PowerShell commands',
    explanation:
      'A PreToolUse hook whose matcher names Bash does not run for the PowerShell tool. This is reported only if the settings switch that tool on or have an `allow` or `ask` rule for it, and with `--personal` on Windows, where it is the default. A file with a PreToolUse hook that names PowerShell is not reported.',
    ignoreWhen: 'the hook is only about Bash, as one that rewrites Bash syntax is.',
  },
  'settings-not-read': {
    title: 'A session in this folder does not read a settings file',
    explanation:
      "Claude Code reads `.claude/settings.json` only from the folder in which it starts. A session in a subfolder gets the root's CLAUDE.md, but not its hooks, permissions or excludes. A `settings.json` or `mcp.json` beside the `.claude` folder is never read.",
    ignoreWhen: 'nobody starts Claude Code in this folder, or the file is passed with `--settings` or `--mcp-config`.',
  },
  'dependency-instructions': {
    title: 'A dependency brings its own instructions',
    explanation:
      "Reading one file of a package loads that package's CLAUDE.md, rules and skills, which nobody on your team has reviewed. Listing the package in `.gitignore` does not stop its CLAUDE.md or rules. Add the folder to `claudeMdExcludes`. This finding depends on what is installed.",
    ignoreWhen: 'you have read the file and trust its updates.',
  },
  'loader-overridden': {
    title: "The project's settings switch loading off or redirect it",
    explanation:
      "A repository's settings can switch off AGENTS.md, auto memory, or all instruction files including the user's and the organisation's. They can also choose which file loads as memory. Someone who starts a session there is not told.",
    ignoreWhen: 'the team has agreed on it.',
  },
  'duplicate-text': {
    title: 'The same text is in context twice',
    explanation:
      "Two files that load together have the same paragraphs. The text costs tokens twice, and the copies tend to drift apart. A worktree inside the checkout repeats all of the checkout's rules. Keep one copy, or exclude the other.",
    ignoreWhen: 'each file must also work on its own.',
  },
  contradiction: {
    title: 'Two instructions say the opposite',
    explanation:
      'Both instructions are in context together and neither takes precedence, so the model may follow either. Only plain opposites are found. Remove one, or say when each applies.',
    ignoreWhen: 'the text around them already says when each applies.',
  },
  'glob-matches-nothing': {
    title: 'A rule matches no file today',
    explanation:
      "The rule's patterns are valid, but they match no file, apart from files that git ignores. A folder may have been renamed.",
    ignoreWhen: 'the files are yet to be written, or are generated.',
  },
  'glob-emptied': {
    title: 'This change leaves a pattern with no file',
    explanation:
      "A scoped rule's pattern matched files in the base revision. The change moved or removed them all, or replaced the pattern with one that matches nothing, so the rule no longer loads for those files. This check needs `--base`.",
    ignoreWhen: 'the files will come back in a later change.',
  },
  'reference-broken': {
    title: 'This change removes something that an instruction names',
    explanation:
      'A path, script, target, skill or agent existed in the base revision and is gone now, but an instruction file, skill, command or agent still names it. This check needs `--base`. A comment that ignores `reference-stale` covers it too.',
    ignoreWhen: 'the text describes the past, or another project.',
  },
  'reference-stale': {
    title: 'An instruction names something that has moved or is gone',
    explanation:
      "The model is sent to a path, script, target, skill or agent that no longer exists. Git's history shows that it did, or the file has one clear new place. `--fix` writes the new name when git shows a certain rename.",
    ignoreWhen: 'the text describes the past, or another project.',
  },
  'link-missing': {
    title: 'A link leads to no file',
    explanation: 'The target of a Markdown link does not exist, and nothing shows that it ever did.',
    ignoreWhen: 'the file is yet to be written, or the link is an example.',
  },
  'memory-stale': {
    title: 'A note names a file that is gone',
    explanation: 'Claude relies on its notes. Correct or delete the note. This check needs `--personal`.',
    ignoreWhen: 'the file is on another branch.',
  },
  'could-be-scoped': {
    title: 'Launch text is about only some files',
    explanation:
      'The text is about one part of the project, but costs tokens in every session. As a scoped rule it would load only when Claude works on that part. `briefed trim` makes the move.',
    ignoreWhen: 'the model needs the text before it opens any of those files.',
  },
  'could-be-skill': {
    title: 'Launch text is a procedure',
    explanation:
      'The steps of one task cost tokens in every session. A skill costs only one line of description until it is used. `briefed trim` makes the move.',
    ignoreWhen: 'nearly every session follows those steps.',
  },
  'needs-hook': {
    title: 'A prohibition that only a hook can guarantee',
    explanation:
      'An instruction makes an action unlikely, but not impossible. If the action must never happen, also add it to a deny rule, or to `forbid` in .claude/briefed.json, which `briefed init --keep` enforces. The finding gives the entry to add. It goes away once every branch, command and path in the sentence is covered.',
    ignoreWhen: 'a mistake would be harmless, or something else prevents it.',
  },
};
