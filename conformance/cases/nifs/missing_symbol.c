/* It needs a function that no runtime has. */
void enif_of_the_future(void);

void nif_init(void) { enif_of_the_future(); }
