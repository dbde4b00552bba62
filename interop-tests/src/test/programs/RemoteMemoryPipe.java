import io.verbena.verbs.RemoteMemory;

/** Writes the bytes of ADDRESS LENGTH RKEY, given in hex; with no arguments, reads them back. */
void main(String[] fields) throws IOException {
  if (fields.length == 0) {
    RemoteMemory read = RemoteMemory.from(System.in.readAllBytes());
    IO.println("%x %x %x".formatted(read.address(), read.length(), read.rkey()));
  } else {
    long address = Long.parseUnsignedLong(fields[0], 16);
    long length = Long.parseLong(fields[1], 16);
    int rkey = Integer.parseUnsignedInt(fields[2], 16);
    System.out.write(new RemoteMemory(address, length, rkey).toBytes());
    System.out.flush();
  }
}
