// This type is apart from paths.ts because the library's declarations refer to it, and they must not need Node's types.

/** Writes a path as the user should read it. */
export type ShowPath = (path: string) => string;
