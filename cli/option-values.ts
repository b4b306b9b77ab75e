/** A chat's name may hold a comma, so chats and folders are given one flag each. */
export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export const listed = (value: string, earlier: string[] = []) => [...earlier, ...value.split(/[\s,]+/).filter(Boolean)];
