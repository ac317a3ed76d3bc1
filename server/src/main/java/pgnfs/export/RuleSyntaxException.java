package pgnfs.export;

/** What is wrong with a word of a rule, as a clause. The parser adds where the word is. */
final class RuleSyntaxException extends RuntimeException {
  RuleSyntaxException(String clause) {
    super(clause, null, false, false);
  }
}
