#!/usr/bin/env -S kjit run --target armv4t --script
#include <stdio.h>
int main(int argc, char **argv) { printf("%d arguments\n", argc - 1); }
