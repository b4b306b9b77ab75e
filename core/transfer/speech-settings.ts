import { z } from 'zod';

export const speechSettings = z.strictObject({});
