import { bytesOf, newId, node, textOf } from '../wire/nodes.ts';
import type { Request, Service, World } from '../world.ts';
import { setPicture } from './group-changes.ts';
import { managedGroup, unrestricted } from './groups.ts';

function changePicture(world: World, { iq: { attrs } }: Request, picture: Buffer | null): void {
  const group = attrs.target?.endsWith('@g.us') ? managedGroup(world, attrs.target, unrestricted) : undefined;
  setPicture(world, group?.jid ?? world.state.owner, picture, world.owner);
  world.records.seenByOthers.push({ kind: group ? 'group' : 'profile', to: group?.jid, detail: 'picture' });
}

export const profileService: Service = {
  'status set status': (world, { body }) => {
    world.owner.about = textOf(body);
    world.records.seenByOthers.push({ kind: 'profile', detail: 'about' });
  },
  'w:profile:picture set picture': (world, request) => {
    changePicture(world, request, bytesOf(request.body));
    return [node('picture', { id: newId() })];
  },
  'w:profile:picture set': (world, request) => changePicture(world, request, null),
};
