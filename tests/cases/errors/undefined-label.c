void f(void) { goto nowhere; } // error: the label `nowhere` is not defined
