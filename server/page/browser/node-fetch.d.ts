// The operations' types bring in their source, which uses this addition of Node's to fetch.
interface RequestInit {
  dispatcher?: unknown;
}
