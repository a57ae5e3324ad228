// Shorthands for Gen assembly, in which r10 holds the lane numbers and r20 the result.
#ifndef UTESTS_SIM_GEN_LISTING_H
#define UTESTS_SIM_GEN_LISTING_H

#define R(number) "r" #number ".0<8;8,1>"
#define ONE(number) "r" #number ".0<0;1,0>"
#define TO(number) "r" #number ".0<1>"
#define SET(number, value) "mov (8) " TO(number) ":ud " #value ":ud\n"
#define MODE(value) "(W) mov (1) cr0.0<1>:ud " #value ":ud {Switch}\n"
#define BELOW(limit) "cmp (8) (lt)f0.0 null<1>:d " R(10) ":d " #limit ":w\n"
#define COUNT(amount) "add (8) " TO(20) ":d " R(20) ":d " #amount ":w\n"
#define ALL(value) {value, value, value, value, value, value, value, value}

#endif
