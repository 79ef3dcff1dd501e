package service

var upkeepVerbs = []Verb{}
