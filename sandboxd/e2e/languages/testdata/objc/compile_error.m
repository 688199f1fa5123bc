@interface Unfinished {
