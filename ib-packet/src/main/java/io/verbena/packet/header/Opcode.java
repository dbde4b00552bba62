package io.verbena.packet.header;

import org.jspecify.annotations.Nullable;

/**
 * One row of the opcode table, which serves parsers and builders alike: a service, an operation,
 * and where each extended header lies. Rows are singletons.
 */
public final class Opcode {
  private static final @Nullable Opcode[] TABLE = new Opcode[256];

  static {
    for (TransportService service : TransportService.values()) {
      for (Operation operation : Operation.values()) {
        if (offers(service, operation)) {
          Opcode opcode = new Opcode(service, operation);
          TABLE[opcode.code] = opcode;
        }
      }
    }
  }

  private final TransportService service;
  private final Operation operation;
  private final int code;
  private final int[] offsets = new int[ExtendedHeader.values().length];
  private final int headerLength;

  @SuppressWarnings("EnumOrdinal") // An EnumMap would box, on the per-packet path.
  private Opcode(TransportService service, Operation operation) {
    this.service = service;
    this.operation = operation;
    this.code = operation.codeIn(service);
    int end = Bth.LENGTH;
    for (ExtendedHeader header : ExtendedHeader.values()) {
      if (carries(service, operation, header)) {
        offsets[header.ordinal()] = end;
        end += header.length();
      }
    }
    this.headerLength = end;
  }

  private static boolean offers(TransportService service, Operation operation) {
    Operation.Kind kind = operation.kind();
    return switch (service) {
      case RC, XRC -> kind != Operation.Kind.CONGESTION_NOTIFICATION;
      case UC ->
          (kind == Operation.Kind.SEND || kind == Operation.Kind.WRITE)
              && !operation.headers().contains(ExtendedHeader.IETH);
      case UD ->
          operation == Operation.SEND_ONLY || operation == Operation.SEND_ONLY_WITH_IMMEDIATE;
      case CNP -> kind == Operation.Kind.CONGESTION_NOTIFICATION;
    };
  }

  private static boolean carries(
      TransportService service, Operation operation, ExtendedHeader header) {
    return switch (header) {
      case DETH -> service == TransportService.UD;
      case XRCETH ->
          service == TransportService.XRC
              && !operation.kind().isResponse()
              && operation != Operation.PROBE;
      default -> operation.headers().contains(header);
    };
  }

  /** The row for a BTH's first byte, or null if that value is reserved or not supported. */
  public static @Nullable Opcode of(int code) {
    return TABLE[code];
  }

  public static Opcode of(TransportService service, Operation operation) {
    Opcode opcode = TABLE[operation.codeIn(service)];
    if (opcode == null || opcode.operation != operation || opcode.service != service) {
      throw new IllegalArgumentException(service + " has no " + operation);
    }
    return opcode;
  }

  public int code() {
    return code;
  }

  public TransportService service() {
    return service;
  }

  public Operation operation() {
    return operation;
  }

  public boolean has(ExtendedHeader header) {
    return offsetOf(header) != 0;
  }

  /** Where a header starts, counted from the start of the BTH; 0 if the packet has none. */
  @SuppressWarnings("EnumOrdinal")
  public int offsetOf(ExtendedHeader header) {
    return offsets[header.ordinal()];
  }

  /** The length of the BTH and all extended headers: where the payload starts. */
  public int headerLength() {
    return headerLength;
  }

  @Override
  public String toString() {
    return service + " " + operation;
  }
}
