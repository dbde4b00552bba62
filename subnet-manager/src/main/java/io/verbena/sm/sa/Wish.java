package io.verbena.sm.sa;

import io.verbena.packet.mad.Component;
import io.verbena.packet.mad.Sa;

/**
 * What a request asks of an MTU, a rate or a packet lifetime: a selector and a value.
 *
 * @param value an MTU's code, a rate's rank, or a lifetime's exponent
 * @param least the lowest value that exists
 */
record Wish(int selector, int value, int least) {
  static final int GREATER = 0;
  static final int LESS = 1;
  static final int EXACTLY = 2;
  static final int BEST = 3;

  /** What {@link #grant} gives if no value will do. */
  static final int UNMET = -1;

  static final int MTU_256 = 1;
  static final int MTU_4096 = 5;

  static Wish ofMtu(Query query, Component selector, Component mtu) throws Refusal {
    int code = query.get(mtu);
    return of(query, selector, mtu, code <= MTU_4096 ? code : -1, MTU_256);
  }

  static Wish ofRate(Query query, Component selector, Component rate) throws Refusal {
    return of(query, selector, rate, Rate.rank(query.get(rate)), 0);
  }

  static Wish ofLife(Query query, Component selector, Component life) throws Refusal {
    return of(query, selector, life, query.get(life), 0);
  }

  private static Wish of(Query query, Component selector, Component component, int value, int least)
      throws Refusal {
    if (!query.has(selector) || !query.has(component) || query.get(selector) == BEST) {
      return new Wish(BEST, 0, least);
    }
    Refusal.unless(value >= least, Sa.REQUEST_INVALID);
    return new Wish(query.get(selector), value, least);
  }

  boolean accepts(int candidate) {
    return switch (selector) {
      case GREATER -> candidate > value;
      case LESS -> candidate < value;
      case EXACTLY -> candidate == value;
      default -> true;
    };
  }

  /** The highest value up to {@code limit} that will do, or {@link #UNMET}. */
  int grant(int limit) {
    int best = Math.min(limit, selector == LESS ? value - 1 : selector == EXACTLY ? value : limit);
    return best >= least && accepts(best) ? best : UNMET;
  }
}
