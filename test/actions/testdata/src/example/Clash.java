package example;

/** Is in the application's jar, and in one of the sharelib's. */
public class Clash {}
