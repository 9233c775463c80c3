/* A library, but not of NIFs. */
int answer = 42;
